// A card that the engine words itself is stored, compared and audited in English, and translated when it is drawn.
import { english, type Sentence, type Values, type Words } from "../languages/words.ts";
import { isSubmitButton } from "./buttons.ts";
import { isField } from "./fields.ts";
import { textOf } from "./text.ts";
import type { CardNode } from "./tree.ts";

/** The sentence that a node of a card says. Nodes are counted as they open. */
export type Phrase = { node: number; sentence: Sentence; values?: Record<string, string | number> };

/** The props of a component that says one sentence: `<Header {...phrase("The agent has a question")} />`. */
export const phrase = <Text extends Sentence>(
  sentence: Text,
  ...values: Values<Text>
): { children: string; phrase: object } => ({
  children: english(sentence, ...values),
  phrase: { sentence, values: values[0] },
});

function mapNodes(tree: CardNode, change: (node: CardNode, index: number) => CardNode): CardNode {
  let count = 0;
  const visit = (node: CardNode): CardNode => {
    const index = count++;
    const children = node.children.map((child) => (typeof child === "string" ? child : visit(child)));
    return change({ ...node, children }, index);
  };
  return visit(tree);
}

/** Takes the phrases off a card, which is then the same as one that was written in English. */
export function splitPhrases(tree: CardNode): { card: CardNode; phrases?: Phrase[] } {
  const phrases: Phrase[] = [];
  const card = mapNodes(tree, (node, index) => {
    const { phrase, ...props } = node.props;
    if (phrase) phrases.push({ ...(phrase as Phrase), node: index });
    return { ...node, props };
  });
  return { card, phrases: phrases.length > 0 ? phrases : undefined };
}

/** The title of a button or the label of a field, if it is one that the catalogue has. Data never is. */
export const captionIn = (t: Words, caption: string): string => {
  const translation = Object.hasOwn(t.wording, caption) && t.wording[caption as Sentence];
  return typeof translation === "string" ? translation : caption;
};

export function translated(card: CardNode, phrases: readonly Phrase[], t: Words): CardNode {
  return mapNodes(card, (node, index) => {
    const said = phrases.find((one) => one.node === index);
    if (said) return { ...node, children: [(t as (...args: unknown[]) => string)(said.sentence, said.values)] };
    if (isSubmitButton(node)) return { ...node, children: [captionIn(t, textOf(node))] };
    if (!isField(node)) return node;
    const props = { ...node.props };
    for (const name of ["label", "placeholder"])
      if (typeof props[name] === "string") props[name] = captionIn(t, props[name]);
    return { ...node, props };
  });
}
