import { Text } from "../cards/components.ts";
import type { AdaptiveCard } from "../cards/renderer.ts";
import { type CardNode, toTree } from "../cards/tree.ts";
import { withValues } from "../cards/validation.ts";

/** What a dialog does next: show a card, or say a last word. With neither, it closes. */
export type DialogReply = { title: string; card: AdaptiveCard } | { message: string } | undefined;

/** The form again, with its problem on top and with what was entered still filled in. */
export function withProblem(form: CardNode, values: Record<string, unknown>, problem: string | undefined): CardNode {
  return toTree([problem && <Text color="attention">{problem}</Text>, withValues(form, values)]);
}
