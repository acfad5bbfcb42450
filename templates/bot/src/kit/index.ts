import { Bot, type BotParts } from "copilotkit-teams-engine";
import { TeamsAdapter } from "./adapter/index.ts";
import { renderer } from "./renderer/index.ts";

export * from "copilotkit-teams-engine";
export { conversationKeyOf, parseCardAction } from "./decoder/index.ts";
export { renderAdaptiveCard } from "./renderer/index.ts";

/** A bot that draws its cards with this project's renderer, and reaches Teams through its adapter. */
export const defineBot = (parts?: BotParts): Bot => new Bot({ renderer, createAdapter: TeamsAdapter.create }, parts);
