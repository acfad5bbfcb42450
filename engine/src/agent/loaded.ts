// All that a bot loads only once it uses its agent.
export { acceptMessage } from "./intake/message.ts";
export { acceptReset, forgetConversation } from "./intake/reset.ts";
export { cancelQuestion } from "./intake/waiting.tsx";
export { takeTurn } from "./turn.ts";
