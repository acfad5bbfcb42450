// Turns a card's JSON into the tree that JSX makes, so that everything after it treats the two alike.
import { isDeepStrictEqual } from "node:util";
import { Button, type ButtonProps, type ClickTarget, Raw } from "../components.ts";
import { inert } from "../literal.ts";
import { plainTextOf } from "../text.ts";
import { type CardNode, type Content, createNode } from "../tree.ts";
import type { ImportOptions } from "./index.ts";
import { fieldOf } from "./inputs.ts";
import { type Element, lower, Phrase, stringOf, withoutPhrases } from "./phrase.ts";

type Overrides = NonNullable<ImportOptions["buttons"]>;

/** The card, or a card that an `Action.ShowCard` opens. A button submits its own form and those around it. */
type Form = { fields: CardNode[]; opener?: Element; outer?: Form };

type Context = {
  form: Form;
  actions: { action: Element; title: string; form: Form }[];
  fields: CardNode[];
  /** The ids of elements that a button can reveal. */
  toggled: Set<string>;
};

const node = (type: string, props: object, ...children: Content[]) => createNode(type, { ...props, children });
const listOf = (json: unknown): Element[] => [json ?? []].flat().filter(Boolean) as Element[];
const among = (value: unknown, ...names: string[]) => names.find((name) => name === lower(value));
const isSubmit = ({ type }: Element) => type === "Action.Submit" || type === "Action.Execute";
const namesOf = (action?: Element) => [action?.id, action?.verb, action?.title].flatMap((name) => stringOf(name) ?? []);

function objectsIn(json: unknown): Element[] {
  return typeof json === "object" && json !== null ? [json, ...Object.values(json).flatMap(objectsIn)] : [];
}

/** A misspelt name would otherwise leave Reject an ordinary answer. */
export function checkButtonNames(card: object, names: string[]): void {
  const known = objectsIn(card).flatMap((json) =>
    isSubmit(json) || json.type === "Action.ShowCard" ? namesOf(json) : [],
  );
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new Error(`The card has no button "${unknown}". It has: ${[...new Set(known)].join(", ") || "none"}.`);
}

export function convert(expanded: unknown, overrides: Overrides, onClick?: ClickTarget<never>): CardNode {
  const cards = listOf(expanded);
  const [card] = cards;
  if (!card || cards.length > 1) throw new Error('The "$data" and "$when" of the card itself must leave one card.');
  const targets = objectsIn(card).flatMap(({ targetElements }) => listOf(targetElements));
  const toggled = new Set(targets.map((target) => String(target.elementId ?? target)));
  const context: Context = { form: { fields: [] }, actions: [], fields: [], toggled };
  const body = contentOfCard(card, context);
  return node("message", {}, body, buttonsOf(context, overrides, onClick));
}

const contentOfCard = (card: Element, context: Context): Content => [
  blocks(card.body, context),
  listOf([card.selectAction, ...listOf(card.actions)]).map((action) => take(action, context)),
];

const blocks = (json: unknown, context: Context): CardNode[] =>
  node(
    "section",
    {},
    listOf(json).map((element) => block(element, context)),
  ).children as CardNode[];

function block(element: Element, context: Context): Content {
  // What a click could reveal is shown from the start, so that nobody answers without having seen it.
  if (element.isVisible === false && !context.toggled.has(String(element.id))) {
    const input = objectsIn(element).find(({ type }) => String(type).startsWith("Input."));
    if (input) throw new Error(`The input "${input.id}" is always hidden. Put its value in the action's \`data\`.`);
    return undefined;
  }
  const content = contentOf(element, context);
  const actions = listOf([element.selectAction, element.inlineAction]);
  return [
    element.separator === true && element.type !== "Column" && node("divider", {}),
    content,
    actions.map((action) => take(action, context, plainTextOf(content))),
  ];
}

function contentOf(element: Element, context: Context): Content {
  const style = among(element.style, "emphasis", "accent", "good", "warning", "attention");
  switch (element.type) {
    case "TextBlock":
      return textBlock(element);
    case "RichTextBlock": {
      const runs = listOf(element.inlines).map((run) => (run.type === "TextRun" ? run : { text: run }) as Element);
      return [
        node(
          "text",
          {},
          runs.map((run) => node("text", styleOf(run), stringOf(run.text))),
        ),
        runs.map((run) => run.selectAction && take(run.selectAction, context, stringOf(run.text))),
      ];
    }
    case "FactSet":
      return factSet(listOf(element.facts));
    case "Image":
      return node("image", { url: stringOf(element.url), alt: stringOf(element.altText) ?? "", size: sizeOf(element) });
    case "ImageSet": {
      const size = element.imageSize ?? "medium";
      return listOf(element.images).map((image) => block({ size, ...image, type: "Image" }, context));
    }
    case "Container":
    case "CarouselPage":
      return node("section", { style }, blocks(element.items, context));
    case "Carousel":
      return listOf(element.pages).map((page) => block({ ...page, type: "CarouselPage" }, context));
    case "ColumnSet": {
      const columns = listOf(element.columns).map((column) => block({ ...column, type: "Column" }, context));
      return node("section", { style }, node("columns", {}, columns));
    }
    case "Column": {
      const width = Number(element.width) || (/^(auto|.*px)$/.test(lower(element.width)) ? "auto" : "stretch");
      return node("column", { width }, node("section", { style }, blocks(element.items, context)));
    }
    case "Table":
      return table(element, context);
    case "ActionSet":
      return listOf(element.actions).map((action) => take(action, context));
  }
  if (typeof element.type !== "string") throw new Error("An element of the card has no `type`.");
  if (!element.type.startsWith("Input.")) return raw({ ...element, selectAction: undefined, isVisible: undefined });
  const field = fieldOf(element);
  context.form.fields.push(field);
  context.fields.push(field);
  return field;
}

const raw = (element: Element) => Raw({ element: withoutPhrases(element, inert) });

const styleOf = (element: Element) => ({
  bold: lower(element.weight) === "bolder" || undefined,
  italic: element.italic === true || undefined,
  subtle: element.isSubtle === true || undefined,
  monospace: lower(element.fontType) === "monospace" || undefined,
  color: among(element.color, "accent", "good", "warning", "attention"),
});

const MARKUP = /\*\S.*\*|(?<!\w)_\S.*_|\]\(|^\s*(?:[-*+]|\d+\.)\s|\{\{(?:DATE|TIME)\(/m;
const hasMarkup = (text: unknown) => MARKUP.test(Phrase.of(text).written.join("x"));

function textBlock(element: Element): Content {
  const phrase = Phrase.of(element.text);
  if (String(phrase).trim() === "") return undefined;
  const style = styleOf(element);
  const isHeading = lower(element.style) === "heading" || among(element.size, "large", "extralarge");
  if (hasMarkup(phrase)) {
    const parts = phrase.parts((bound) => node("text", {}, bound));
    return node("markdown", isHeading ? { ...style, bold: true } : style, parts);
  }
  const text = node("text", style, String(phrase));
  return isHeading ? node("header", {}, text) : lower(element.size) === "small" ? node("context", {}, text) : text;
}

const row = (cells: Content[], widths: unknown[]) =>
  node(
    "columns",
    {},
    cells.map((cell, index) => node("column", { width: Number(widths[index]) || 1 }, cell)),
  );

/** Fields and cells hold literal text alone, so anything richer is laid out in columns. */
function factSet(facts: Element[]): Content {
  if (facts.some(({ title, value }) => hasMarkup(title) || hasMarkup(value))) {
    return facts.map(({ title, value }) =>
      row([textBlock({ text: title, weight: "bolder" }), textBlock({ text: value })], [1, 2]),
    );
  }
  // Text channels and the audit trail put a colon after each label.
  return node(
    "fields",
    {},
    facts.map(({ title, value }) => node("field", { label: stringOf(title)?.replace(/:\s*$/, "") }, stringOf(value))),
  );
}

function table(element: Element, context: Context): Content {
  const rows = listOf(element.rows).map(({ cells }) =>
    listOf(cells).map((cell) =>
      blocks({ ...cell, type: "Container", style: undefined }, context).flatMap((part) =>
        part.type === "section" ? (part.children as CardNode[]) : part,
      ),
    ),
  );
  if (!rows.flat(2).every(({ type }) => ["text", "header", "context"].includes(type))) {
    const widths = listOf(element.columns).map(({ width }) => width);
    return rows.map((cells) => row(cells, widths));
  }
  const hasHeader = (element.firstRowAsHeader ?? element.firstRowAsHeaders) !== false;
  const columns = hasHeader ? rows.shift()?.map((cell) => plainTextOf(cell)) : undefined;
  const cellOf = (lines: CardNode[]) =>
    node(
      "cell",
      {},
      lines.map((line, index) => [index > 0 && "\n", line]),
    );
  return node(
    "table",
    { columns },
    rows.map((cells) => node("row", {}, cells.map(cellOf))),
  );
}

function sizeOf({ size, width, height }: Element): string | undefined {
  const pixels = Number.parseInt(String(width), 10) || Number.parseInt(String(height), 10);
  if (!pixels) return among(size, "small", "medium", "large", "stretch");
  return pixels <= 48 ? "small" : pixels <= 100 ? "medium" : pixels <= 200 ? "large" : undefined;
}

/** Notes a button for the foot of the card, and gives whatever the action adds to the body. */
function take(action: Element, context: Context, nearbyText = ""): Content {
  if (action.isEnabled === false || action.type === "Action.ToggleVisibility") return undefined;
  const title = stringOf(action.title) || stringOf(action.tooltip) || nearbyText.split("\n")[0] || "";
  if (action.type === "Action.ShowCard") {
    const form: Form = { fields: [], opener: action, outer: context.form };
    const content = contentOfCard(action.card ?? {}, { ...context, form });
    return node("section", { style: "emphasis" }, title && node("text", { bold: true }, title), content);
  }
  // Teams acts on these itself, as when it sends a message or signs someone in.
  if (action.type === "Action.Submit" && action.data?.msteams) return raw({ type: "ActionSet", actions: [action] });
  if (!isSubmit(action) && action.type !== "Action.OpenUrl") {
    throw new Error(
      `The card has an ${action.type}, which is not supported. Use Submit, Execute, OpenUrl or ShowCard.`,
    );
  }
  context.actions.push({ action, title: title || (isSubmit(action) ? "Submit" : "Open"), form: context.form });
  return undefined;
}

function answerOf({ data, verb, id }: Element, title: string) {
  const name = stringOf(verb);
  if (data === undefined || data === null) return name ?? stringOf(id) ?? title;
  return withoutPhrases(name === undefined ? data : { verb: name, data });
}

const requiredIn = (form: Form | undefined, until?: Form): string[] =>
  form && form !== until
    ? [
        ...requiredIn(form.outer, until),
        ...form.fields.flatMap(({ props }) => (props.required ? String(props.name) : [])),
      ]
    : [];

function buttonsOf(
  { form: root, actions, fields }: Context,
  overrides: Overrides,
  onClick?: ClickTarget<never>,
): CardNode[] {
  const isAlone = actions.filter(({ action }) => isSubmit(action)).length === 1;
  const buttons = actions.map(({ action, title, form }): ButtonProps & { children: string } => {
    if (!isSubmit(action)) return { url: stringOf(action.url) || "none", children: title };
    const name = [...namesOf(action), ...namesOf(form.opener)].find((name) => Object.hasOwn(overrides, name));
    const override = name === undefined ? undefined : overrides[name];
    const opener = stringOf(form.opener?.title);
    const needs =
      lower(action.associatedInputs) === "none" ? [] : requiredIn(form, override?.rejects ? root : undefined);
    const style = among(action.style ?? form.opener?.style, "positive", "destructive");
    // Its form's title tells one "Send" from another.
    const children = opener && opener !== title && !isAlone ? `${opener}: ${title}` : title;
    return {
      style: style === "positive" ? "primary" : style ? "danger" : undefined,
      value: answerOf(action, children),
      onClick,
      ...override,
      requires: [...new Set([...needs, ...(override?.requires ?? [])])],
      children,
    } as ButtonProps & { children: string };
  });
  const submits = buttons.filter(({ url }) => !url);
  checkDistinct(submits);

  // A field stays `required` only if every button that agrees needs it. Otherwise those that need it say so.
  const agreeing = submits.filter(({ rejects }) => !rejects);
  for (const { props } of fields) {
    const name = String(props.name);
    const isNeeded = agreeing.every(({ requires }) => requires?.includes(name));
    if (!isNeeded) delete props.required;
  }
  return buttons.map((button) =>
    Button({ ...button, requires: button.requires?.length ? button.requires : undefined }),
  );
}

function checkDistinct(buttons: (ButtonProps & { children: string })[]): void {
  for (const one of buttons) {
    const twin = buttons.find(
      (other) =>
        other.children !== one.children && other.onClick === one.onClick && isDeepStrictEqual(other.value, one.value),
    );
    if (twin) {
      throw new Error(
        `The buttons "${one.children}" and "${twin.children}" send the same data, so a flow could not tell them apart. Give each a \`value\` in importCard's \`buttons\`.`,
      );
    }
  }
}
