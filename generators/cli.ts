#!/usr/bin/env node
import "./shared/node-version.ts";
import { createInterface } from "node:readline/promises";
import { newCommand } from "./app/command.ts";
import { flowCommand } from "./flow/command.ts";
import type { Ask } from "./shared/command.ts";
import { writeChanges } from "./shared/files.ts";
import { invoke } from "./shared/invoke.ts";
import { generator } from "./shared/package.ts";
import { toolCommand } from "./tool/command.ts";
import { updateCommand } from "./update/command.ts";

// The commands that `yo` runs, without the time that `yo` takes to start.
const commands = [newCommand, flowCommand, toolCommand, updateCommand];

const overview = [
  "Usage: copilotkit-teams <command> [--help]",
  "",
  ...commands.map(({ words, argument = "", summary }) => `  ${`${words} ${argument}`.padEnd(18)}${summary}`),
].join("\n");

async function readAnswer(prompt: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const cancel = () => process.exit(130);
  const answer = await terminal.on("close", cancel).question(prompt);
  terminal.off("close", cancel).close();
  return answer.trim();
}

const ask: Ask = {
  text: async (question) => (await readAnswer(`${question.message} (${question.default}) `)) || question.default,
  async confirm(question) {
    const answer = await readAnswer(`${question.message} (${question.default ? "Y/n" : "y/N"}) `);
    if (!answer) return question.default;
    return /^(y|yes|n|no)$/i.test(answer) ? /^y/i.test(answer) : ask.confirm(question);
  },
};

async function main(args: string[]): Promise<void> {
  const command = commands.find(({ words }) => words.split(" ").every((word, index) => word === args[index]));
  if (command) {
    const rest = args.slice(command.words.split(" ").length);
    const plan = await invoke(command, rest, { cwd: process.cwd(), ask, log: console.log });
    if (plan) writeChanges(plan.root, plan.changes);
    plan?.finish();
  } else if (args.includes("--version")) {
    console.log(generator.version);
  } else if (args.length === 0 || args.includes("--help") || args.includes("-h")) {
    console.log(overview);
  } else {
    throw new Error(`"${args.join(" ")}" is not a command.\n\n${overview}`);
  }
}

await main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
