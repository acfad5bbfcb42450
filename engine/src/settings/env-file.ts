import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parse } from "dotenv";
import type { Env } from "./read.ts";

/** Adds the variables of `.env`, or of the file named in ENV_FILE, to `process.env`. Those that have a value win. */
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
  return parse(text);
}
