import {
  type AdaptiveCard,
  type CardElement,
  type CardNode,
  type Content,
  checkNames,
  findAll,
  isButton,
  isField,
  isSubmitButton,
  type RenderOptions,
  toTree,
  wordsFor,
} from "copilotkit-teams-engine/platform";
import { elementsOf } from "./body.ts";
import { button } from "./controls.ts";
import { fit } from "./fit.ts";
import { LIMITS } from "./limits.ts";
import { Draft, noticeOf, type Omission } from "./shorten.ts";
import { richText } from "./text.ts";
import type { CardButton } from "./types.ts";

/**
 * Renders content as an Adaptive Card. Content that is too big is shortened, and the card says what was left out.
 * Buttons and inputs are never removed: if they alone cannot fit, this throws.
 */
export function renderAdaptiveCard(content: Content, options: RenderOptions = {}): AdaptiveCard {
  return renderTrees(toTree(content), toTree(options.footer), options);
}

const isControl = (node: CardNode) => isButton(node) || isField(node);

export function renderTrees(tree: CardNode, footerTree: CardNode, options: RenderOptions): AdaptiveCard {
  const controls = findAll(footerTree, isControl, findAll(tree, isControl));
  checkNames(controls.filter(isField));
  const buttons = controls.filter(isButton);
  const submitButtons = buttons.filter(isSubmitButton);

  const t = wordsFor(options);
  return fit(
    (allowances) => {
      const omitted = new Map<Omission, number>();
      const draft = new Draft(allowances.body, omitted, { submitButtons, keepsFirstLine: false, t });
      const footerDraft = new Draft(allowances.footer, omitted, { submitButtons, keepsFirstLine: true, t });
      const body = elementsOf(tree, draft);
      const footer = elementsOf(footerTree, footerDraft);
      const actions = buttons.map((node) => button(node, draft));

      if (omitted.size > 0) {
        body.push(richText([{ text: noticeOf(omitted, t), style: { color: "warning" } }], "Small"));
        if (options.whenShortened) actions.push(options.whenShortened as CardButton);
      }
      if (footer.length > 0)
        body.push({ type: "Container", separator: body.length > 0, spacing: "Medium", items: footer });
      return assemble(body, actions, draft.wide || footerDraft.wide);
    },
    (options.budget ?? LIMITS.cardBytes) - (options.reserve ?? 0),
  );
}

function assemble(body: CardElement[], actions: CardButton[], wide: boolean): AdaptiveCard {
  // Inputs are never dropped, so what exceeds the limit on top-level elements shares the last place.
  if (body.length > LIMITS.bodyElements) body.push({ type: "Container", items: body.splice(LIMITS.bodyElements - 1) });
  const card: AdaptiveCard = {
    type: "AdaptiveCard",
    $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
    version: "1.5",
    body,
  };
  if (actions.length > 0) {
    card.actions = actions.map((action, index) =>
      index < LIMITS.primaryActions ? action : { mode: "secondary", ...action },
    );
  }
  // As Microsoft's card SDK spells it. The Agents Playground warns about "Full" on every card.
  if (wide) card.msteams = { width: "full" };
  return card;
}
