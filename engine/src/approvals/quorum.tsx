// With `needed` above 1, people must agree to the same thing. The first vote binds the form's values, and later voters
// see those in place of the inputs.

import { isDeepStrictEqual } from "node:util";
import { buttonId, isSubmitButton, type OfferedButton } from "../cards/buttons.ts";
import { Field, Fields as FieldList } from "../cards/components.ts";
import { type FieldSpec, type FieldValue, isField } from "../cards/fields.ts";
import { type CardNode, mapLeaves } from "../cards/tree.ts";
import { isRequiredBy } from "../cards/validation.ts";
import { english, type Words } from "../languages/index.ts";
import type { Answer, Fields, RequestSpec, Vote } from "../store/documents.ts";
import type { RequestRow } from "../store/tables.ts";
import { digestOf } from "../support/ids.ts";

type Voting = Pick<RequestRow, "id" | "spec" | "votes">;

/** Each voter writes their own. Every other field is part of what is agreed. */
export const isComment = ({ kind, name }: FieldSpec): boolean =>
  kind === "text" && /^(comments?|notes?|reason)$/i.test(name);

export type Binding = {
  /** The vote that set the values. */
  first: Vote;
  fields: FieldSpec[];
  /** The agree button as it was first offered. */
  original: OfferedButton;
  /** The key of the agree button beside the bound values. Only someone who was shown them can have it. */
  key: string;
};

/** Undefined while there is nothing that a later voter must agree to. */
export function bindingOf({ spec, votes: [first] }: Omit<Voting, "id">): Binding | undefined {
  if (!first || spec.rule.needed < 2) return undefined;
  const original = spec.buttons.find((button) => !button.action && !button.rejects);
  if (!original) return undefined;
  // What only another button requires must stay on the card, or a later voter could not give a reason to reject.
  const isForOthers = (field: FieldSpec) =>
    !isRequiredBy(original, field) && spec.buttons.some(({ requires }) => requires?.includes(field.name));
  const fields = spec.fields.filter((field) => !isComment(field) && !isForOthers(field));
  if (fields.length === 0) return undefined;
  if (first.title !== original.title || !isDeepStrictEqual(first.value, original.value)) return undefined;
  return { first, fields, original, key: digestOf(fields.map(({ name }) => valueIn(first.fields, name))) };
}

const valueIn = (fields: Fields, name: string) => (Object.hasOwn(fields, name) ? fields[name] : undefined);

/** The bound fields in which these values are not those of the first vote. */
export const differences = ({ first, fields }: Binding, values: Fields): FieldSpec[] =>
  fields.filter(({ name }) => !isDeepStrictEqual(valueIn(first.fields, name), valueIn(values, name)));

/** The votes that count. Version 0.1.0 also stored votes for other values than the first. */
export function countedVotes(request: Omit<Voting, "id">): Vote[] {
  const binding = bindingOf(request);
  return binding ? request.votes.filter((vote) => differences(binding, vote.fields).length === 0) : request.votes;
}

/** Version 0.1.0 could settle a request on votes for different values. Such an answer is no consent. */
export function disagreementIn(spec: RequestSpec, answer: Answer | undefined): string | undefined {
  if (answer?.status !== "answered") return undefined;
  const { votes, title } = answer;
  const isAgreement = votes.length > 1 && votes.every((vote) => vote.title === title);
  return isAgreement && countedVotes({ spec, votes }).length < votes.length
    ? "its approvers agreed to different values"
    : undefined;
}

/** The values that every one of these votes gave. */
export function agreedFields([first, ...others]: Vote[]): Fields {
  const isShared = ([name, value]: [string, FieldValue]) =>
    others.every((vote) => isDeepStrictEqual(valueIn(vote.fields, name), value));
  return Object.fromEntries(Object.entries(first?.fields ?? {}).filter(isShared));
}

/** The request with the card and the controls that it offers now. Everything that shows an open request uses this. */
export function currentSpec(request: Voting, t: Words = english): RequestSpec {
  const { id, spec } = request;
  const binding = bindingOf(request);
  if (!binding) return spec;
  const { first, fields, original, key } = binding;
  const bind = (node: CardNode): CardNode => {
    const field = isField(node) && fields.find(({ name }) => name === node.props.name);
    if (field) {
      return (
        <FieldList>
          <Field label={field.label}>{shownValue(field, first.fields, t) ?? t("(left blank)")}</Field>
        </FieldList>
      ) as CardNode;
    }
    const target = isSubmitButton(node) ? (node.props.onClick as { id: string } | undefined) : undefined;
    if (target?.id !== buttonId(id, original.key)) return node;
    return { ...node, props: { ...node.props, onClick: { id: buttonId(id, key) } } };
  };
  return {
    ...spec,
    card: mapLeaves(spec.card, bind),
    buttons: spec.buttons.map((button) => (button === original ? { ...button, key } : button)),
    fields: spec.fields.filter((field) => !fields.includes(field)),
  };
}

/** What was filled in, as people should read it. Undefined if it was left blank. */
export function shownValue(
  { name, options, decimals }: FieldSpec,
  fields: Fields,
  t: Words = english,
): string | undefined {
  const value = valueIn(fields, name);
  if (typeof value === "number") return t.number(value, decimals);
  const show = (one: string | number | boolean) =>
    options?.find((option) => option.value === one)?.label ??
    (one === true ? t("Yes") : one === false ? t("No") : `${one}`);
  return value === undefined ? undefined : [value].flat().map(show).join(", ");
}
