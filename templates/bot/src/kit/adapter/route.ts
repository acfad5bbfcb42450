/** The way back to a conversation, kept in `Conversation.route`. */
export type Route = {
  serviceUrl: string;
  bot: { id: string; name?: string };
  /** Whether a token from Bot Service vouched for `serviceUrl`. The bot's own token goes nowhere else. */
  verified: boolean;
};
