// What a team writes its bot with. A project re-exports all of it as `#kit`.
export { type AgentOptions, addAgent } from "./agent/index.ts";
export { type Approval, type Audience, defineTool, type Tool, type ToolContext } from "./agent/tool.ts";
export type { FlowThread } from "./approvals/thread.ts";
export { Bot, type BotParts } from "./bot/bot.ts";
export * from "./cards/components.ts";
export type { Content } from "./cards/tree.ts";
export { defineDialog } from "./dialogs/define.ts";
export { defineFlow, type FlowContext, type Step } from "./flows/define.ts";
export { StepFailedError, StepInterruptedError } from "./flows/errors.ts";
export { defineState } from "./kernel/state.ts";
export type { Handler, Turn } from "./messaging/handlers.ts";
export { defineAction } from "./messaging/handlers.ts";
export type { MessageRef, Thread } from "./messaging/thread.ts";
export { type Conversation, type Person, type PersonRef, person, samePerson } from "./people/person.ts";
export { type Extension, exitWith, type RunningBot, run } from "./server/serve.ts";
export { loadEnv, readEnv, readSettings } from "./settings/index.ts";
export type { Answer, Vote } from "./store/documents.ts";
export type { Duration } from "./support/time.ts";
