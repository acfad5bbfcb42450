import { addCommand } from "../shared/add/command.ts";

/** The flows that `addAgent` registers. */
const AGENT_FLOWS = ["agent", "agent-reset"];

export const flowCommand = addCommand({
  kind: "flow",
  summary: "Add a flow, its test and a chat command that starts it",
  registry: "src/bot.tsx",
  list: "flows",
  source: (name) => `src/flows/${name}.tsx`,
  test: (name) => `test/${name}.test.tsx`,
  claim: (name) =>
    AGENT_FLOWS.includes(name) ? /\baddAgent\(/ : new RegExp(`(defineFlow|onCommand)\\(\\s*["'\`]${name}["'\`]`, "i"),
  // With a block for a body, Biome lays this out alike for any length of name.
  statement: ({ name, identifier }) =>
    [
      `bot.onCommand("${name}", async ({ thread, argument, mentions }) => {`,
      "  const input = { subject: argument, approvers: mentions };",
      `  await thread.start(${identifier}, input);`,
      "});",
    ].join("\n"),
  hint: (name) => `Say "${name} for Friday" to the bot to try it.`,
});
