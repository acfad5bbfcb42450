import type { Renderer } from "copilotkit-teams-engine/platform";
import { renderAdaptiveCard } from "./card.ts";
import { sideAction } from "./controls.ts";
import { addMentions, addQuote, fitsMessage, renderMessage } from "./message.ts";

export { renderAdaptiveCard, renderMessage };

/** Everything that the engine sends is drawn by these. */
export const renderer: Renderer = {
  message: renderMessage,
  card: renderAdaptiveCard,
  fitsMessage,
  sideAction,
  quote: addQuote,
  mention: addMentions,
};
