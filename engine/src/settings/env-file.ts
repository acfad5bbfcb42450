import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parse } from "dotenv";
import type { Env } from "./read.ts";

/**
 * Adds the variables of `.env`, or of the file named in ENV_FILE, to `process.env`. Those that have a value win.
 *
 * @example
 * const settings = readSettings(loadEnv());
 */
export const loadEnv = (): Env => Object.assign(process.env, withEnvFile(process.env));

/** What `loadEnv` would make of these variables in this folder. */
export function withEnvFile(shell: Env, folder = "."): Env {
  const path = resolve(folder, shell.ENV_FILE || ".env");
  if (!existsSync(path)) {
    if (shell.ENV_FILE) throw new Error(`ENV_FILE names ${path}, which does not exist. Correct it or unset it.`);
    return shell;
  }
  const added = Object.entries(readEnvFile(path)).filter(([name]) => !shell[name]?.trim());
  return { ...shell, ...Object.fromEntries(added) };
}

/** The variables in an env file. A byte order mark, CRLF, quotes and blank lines make no difference. */
export function readEnvFile(path: string): Record<string, string> {
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes("\0")) throw new Error(`${path} is not UTF-8; Windows PowerShell saves UTF-16. Save it as UTF-8.`);
  const ignored = ignoredLineIn(text);
  // Only its number is given, since the line may hold a secret.
  if (ignored) {
    throw new Error(
      `Line ${ignored} of ${path} sets nothing. Write NAME=value with no "set" or "$env:", or put # before a comment.`,
    );
  }
  return parse(text);
}

const QUOTED_VALUE =
  /^([ \t]*(?:export[ \t]+)?[\w.-]+[ \t]*[=:][ \t]*)(["'`])(?:\\\2|(?!\2)[\s\S])*\2(?=[ \t]*(?:#.*)?$)/gm;

/** The number of the first line that dotenv would skip in silence, or 0. */
function ignoredLineIn(text: string): number {
  // A quoted value may run over several lines.
  const lines = text
    .replace(/\r\n?/g, "\n")
    .replace(QUOTED_VALUE, (whole, start: string) => start + whole.replace(/[^\n]/g, ""))
    .split("\n");
  return lines.findIndex((line) => !/^\s*(#|$)/.test(line) && Object.keys(parse(line)).length === 0) + 1;
}
