import { parseArgs } from "node:util";
import type { Call, Command, Plan } from "./command.ts";
import { generator } from "./package.ts";

export const flagsOf = (command: Command): Command["flags"] => ({
  ...command.flags,
  help: { type: "boolean", short: "h", description: "Show this help" },
  version: { type: "boolean", description: "Show the generator's version" },
});

/** Reads a command line and plans what it asks for. `--help` and `--version` print, and leave nothing to do. */
export async function invoke(
  command: Command,
  args: string[],
  { cwd, ask, log }: Pick<Call, "cwd" | "ask" | "log">,
): Promise<Plan | undefined> {
  const { values: flags, positionals } = parse(command, args);
  if (flags.help || flags.version) {
    console.log(flags.help ? helpFor(command) : generator.version);
    return undefined;
  }
  const surplus = positionals[command.argument ? 1 : 0];
  if (surplus !== undefined) throw new Error(`Unexpected argument "${surplus}". Put quotes around a name with spaces.`);

  const isInteractive = process.stdin.isTTY && process.stdout.isTTY && !flags.yes;
  return command.plan({ cwd, argument: positionals[0], flags, ask: isInteractive ? ask : undefined, log });
}

function parse(command: Command, args: string[]) {
  try {
    return parseArgs({ args, options: flagsOf(command), allowPositionals: true, allowNegative: true });
  } catch (error) {
    throw new Error(`${(error as Error).message.split(". ")[0]}.\n\n${helpFor(command)}`);
  }
}

export function helpFor(command: Command): string {
  const rest = [command.argument, "[flags]"].filter(Boolean).join(" ");
  const flags = Object.entries(flagsOf(command)).map(([name, { short, shown = `--${name}`, description }]) => {
    const spellings = short ? `-${short}, ${shown}` : shown;
    return `  ${spellings.padEnd(18)}${description}`;
  });
  const forms = [`  copilotkit-teams ${command.words} ${rest}`, `  yo ${command.namespace} ${rest}`];
  return [`${command.summary}.`, "", ...forms, "", ...flags].join("\n");
}
