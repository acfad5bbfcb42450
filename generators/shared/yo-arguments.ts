import type { Command } from "./command.ts";
import { flagsOf } from "./invoke.ts";

/** What Yeoman hands to a generator. It mixes values of its own in with the options. */
export interface YoArguments {
  args: string[];
  options: Record<string, unknown>;
}

/** Flags that `yo` and its libraries read for themselves. */
const YO_FLAGS = /^(color|debug|f|force|insight|local-only|skip-cache|skip-install|update-notifier)$/;

/** `yo` parses the command line without knowing the flags, so this puts it together again. */
export function commandLineOf(command: Command, { args, options }: YoArguments): string[] {
  const flags = flagsOf(command);
  const positionals = [...args];
  const line = Object.entries(options).flatMap(([key, given]) => {
    const spelt = key.replace(/(?<=.)[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const name = Object.keys(flags).find((flag) => flags[flag]?.short === key) ?? spelt;
    const flag = flags[name];
    if (!flag) return YO_FLAGS.test(name) ? [] : asTyped(name);
    if (given === undefined) return [];

    // A flag given twice arrives as a list.
    const value = [given].flat().at(-1);
    if (flag.type === "string") return `--${name}=${value === true ? "" : value}`;
    // In `--yes my-bot`, yo takes the folder for the flag's value.
    const word = String(value);
    if (!/^(true|false)$/.test(word) && !positionals.includes(word)) positionals.push(word);
    return word === "false" ? `--no-${name}` : `--${name}`;
  });
  return [...line, "--", ...positionals];
}

/** An unknown flag as the user wrote it, or nothing if it is one of Yeoman's own values. */
const asTyped = (name: string) => process.argv.filter((word) => /^--?(?:no-)?([^=]+)/.exec(word)?.[1] === name);
