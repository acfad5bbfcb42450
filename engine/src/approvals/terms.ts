import { isDeepStrictEqual } from "node:util";
import type { Phrase } from "../cards/phrases.ts";
import type { KeptFile, RequestSpec, Terms } from "../store/documents.ts";
import { digestOf } from "../support/ids.ts";
import { type Json, withSortedKeys } from "../support/json.ts";
import type { Duration } from "../support/time.ts";
import { type RuleOptions, sameRule } from "./rule.ts";

export type RequestOptions<Value extends Json | undefined = Json | undefined> = RuleOptions & {
  /** Unique within the run. It ties a stored answer to this request, so keep it while runs are waiting. */
  name: string;
  /**
   * The facts that are approved, as plain data. An answer counts while these stay the same, so the card may be
   * reworded. Without it, an answer counts only for exactly the card that was shown.
   */
  about?: unknown;
  /** The buttons' values, which JSX hides from TypeScript. They type the answer, and are checked against the card. */
  oneOf?: readonly Value[];
  /** Up to five, from `thread.keepFile`. Whoever can see the card can open them. */
  files?: readonly KeptFile[];
  /** `"7d"` by default. */
  expiresIn?: Duration;
  /** No reminders by default. */
  remindEvery?: Duration;
  /**
   * Lets an approver answer it in the tab together with others, having seen only the card's opening lines. Its fields
   * are then left empty, so none may be required or have a value.
   */
  batch?: boolean;
  /** @internal For the cards that the engine words itself. */
  phrases?: Phrase[];
};

export const valuesOf = ({ buttons }: Pick<Terms, "buttons">) =>
  buttons.filter((button) => !button.action).map((button) => button.value);

export const includesValue = (values: readonly unknown[], value: unknown): boolean =>
  values.some((other) => isDeepStrictEqual(other, value));

/** What the journal keeps of a request. `shown` and `about` are digests. */
export type Memo = { terms: Terms; shown: string; about?: string; files?: string };

export function memoOf({ card, buttons, fields, rule, where, about, files }: RequestSpec): Memo {
  return {
    terms: { buttons, fields, rule, conversation: where.id },
    shown: digestOf(card),
    files: files && digestOf(files),
    about: about === undefined ? undefined : digestOf(withSortedKeys(about)),
  };
}

/** Why an answer to `asked` would not be an answer to `current`, if it would not. */
export function differenceBetween(asked: Memo, current: Memo): string | undefined {
  const inTerms = differenceInTerms(asked.terms, current.terms);
  if (inTerms) return inTerms;
  if (asked.files !== current.files) return "its files have changed";
  if (asked.about && current.about) return asked.about === current.about ? undefined : "what it is about has changed";
  return asked.shown === current.shown ? undefined : "its card has changed";
}

function differenceInTerms(asked: Terms, current: Terms): string | undefined {
  if (!sameRule(asked.rule, current.rule)) return "who may answer has changed";
  if (typeof asked.rule.approvers === "string" && asked.conversation !== current.conversation) {
    return "it is now open to another conversation";
  }
  const stillOffered = (old: Terms["buttons"][number]) =>
    current.buttons.some(
      (now) =>
        !now.action &&
        now.rejects === old.rejects &&
        isDeepStrictEqual(now.value, old.value) &&
        (now.requires ?? []).every((name) => old.requires?.includes(name)),
    );
  if (!asked.buttons.every((old) => old.action || stillOffered(old))) return "a button that it offered has changed";
  for (const field of current.fields) {
    const old = asked.fields.find(({ name }) => name === field.name);
    if (old && old.kind !== field.kind) return `the field "${field.name}" has changed its type`;
    if (field.required && !old?.required) return `the field "${field.name}" has become required`;
  }
  return undefined;
}
