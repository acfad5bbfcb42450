import type { Json } from "../../support/json.ts";
import type { ButtonProps, ClickTarget } from "../components.ts";
import type { CardNode } from "../tree.ts";

/**
 * What a card's JSON cannot say about its buttons.
 *
 * @example
 * const options: ImportOptions = { buttons: { Reject: { value: "no", rejects: true } } };
 */
export type ImportOptions = {
  /** By the action's `id`, `verb` or `title`, or the title of the `Action.ShowCard` that it is in. */
  buttons?: Record<string, Pick<ButtonProps, "rejects" | "requires"> & { value?: Json; onClick?: ClickTarget<never> }>;
};

/**
 * A component that `importCard` made. `onClick` is the action for every button that has none of its own.
 *
 * @example
 * const Leave: ImportedCard<{ days: number }> = await importCard(json);
 */
export type ImportedCard<Data> = (
  props: (undefined extends Data ? { data?: Data } : { data: Data }) & { onClick?: ClickTarget<never> },
) => CardNode;

/**
 * Makes a component of a card's JSON, as the Adaptive Card Designer saves it. `${…}` is filled in from the `data`
 * prop, and what it brings stays text. Call it once, at the top of a module. For a new card, JSX is simpler.
 *
 * @example
 * const Leave = await importCard(leaveJson, { buttons: { Reject: { rejects: true } } });
 * const answer = await thread.awaitChoice(<Leave data={input} />, { name: "decision" });
 */
export async function importCard<Data = object | undefined>(
  json: object | string,
  { buttons = {} }: ImportOptions = {},
): Promise<ImportedCard<Data>> {
  const [{ compile }, { convert, checkButtonNames }] = await Promise.all([
    import("./binding.ts"),
    import("./elements.ts"),
  ]);
  const card = parse(json);
  checkButtonNames(card, Object.keys(buttons));
  const render = await compile(card);
  return ({ data, onClick }) => render(data, (expanded) => convert(expanded, buttons, onClick));
}

function parse(json: object | string): object {
  let card: { type?: unknown } | null;
  try {
    card = typeof json === "string" ? JSON.parse(json.replace(/^\uFEFF/, "")) : json;
  } catch (cause) {
    throw new SyntaxError(`importCard takes a card's JSON, and not its file's name. ${cause}`, { cause });
  }
  if (card?.type !== "AdaptiveCard") throw new TypeError('importCard needs JSON whose `type` is "AdaptiveCard".');
  return card;
}
