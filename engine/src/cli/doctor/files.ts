import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { CannotCheck, error } from "./findings.ts";

/** A file's text as the toolkit reads it, which is always as UTF-8. */
export function readText(root: string, file: string): string {
  const path = resolve(root, file);
  if (!existsSync(path)) throw new CannotCheck(error(file, "The file is missing.", "Restore it from git."));
  const text = readFileSync(path, "utf8");
  if (text.includes("\0")) {
    throw new CannotCheck(error(file, "It is saved as UTF-16, which the toolkit cannot read.", "Save it as UTF-8."));
  }
  return text;
}

/** Turns a parser's exception into a finding about the file. */
export function parsed<T>(file: string, parse: () => T): T {
  try {
    return parse();
  } catch (thrown) {
    if (thrown instanceof CannotCheck) throw thrown;
    throw new CannotCheck(error(file, `It cannot be read: ${(thrown as Error).message}`, "Correct the file."));
  }
}
