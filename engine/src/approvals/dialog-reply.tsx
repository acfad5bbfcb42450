import { Text } from "../cards/components.ts";
import { fieldsOf, isField, wireIdOf } from "../cards/fields.ts";
import type { AdaptiveCard } from "../cards/renderer.ts";
import { type CardNode, mapLeaves, toTree } from "../cards/tree.ts";
import { readFields } from "../cards/validation.ts";

/** What a dialog does next: show a card, or say a last word. With neither, it closes. */
export type DialogReply = { title: string; card: AdaptiveCard } | { message: string } | undefined;

/** The form again, with its problem on top and with whatever was valid still filled in. */
export function withProblem(form: CardNode, values: Record<string, unknown>, problem: string | undefined): CardNode {
  const entered = readFields(fieldsOf(form), values, { lenient: true });
  const refill = (node: CardNode) => {
    const name = String(node.props.name);
    if (!isField(node) || !entered.ok || !Object.hasOwn(values, wireIdOf(name))) return node;
    return { ...node, props: { ...node.props, value: entered.fields[name] } };
  };
  return toTree([problem && <Text color="attention">{problem}</Text>, mapLeaves(form, refill)]);
}
