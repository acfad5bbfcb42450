import { distance } from "fastest-levenshtein";
import { error, type Finding } from "./findings.ts";

/** The values that `${{NAME}}` can take at one point of a lifecycle. */
export type Variables = Map<string, string>;

const PLACEHOLDER = /\$\{\{\s*(.*?)\s*\}\}/g;

/** Gives variables that only a real provision can fill in a stand-in of the right shape. */
export function assumeSet(variables: Variables, names: string[]): void {
  for (const name of names) {
    if (variables.get(name)) continue;
    if (name.endsWith("DOMAIN")) variables.set(name, "bot.invalid");
    else if (/(ENDPOINT|URL)$/.test(name)) variables.set(name, "https://bot.invalid");
    else variables.set(name, "00000000-0000-4000-8000-000000000000");
  }
}

/** Substitutes as the toolkit does: verbatim, with no escaping. */
export function fill(text: string, variables: Variables): string {
  return text.replace(PLACEHOLDER, (placeholder, name: string) => variables.get(name) ?? placeholder);
}

export function* checkPlaceholders(
  file: string,
  text: string,
  variables: Variables,
  envFile: string,
): Generator<Finding> {
  for (const [placeholder, name = ""] of text.matchAll(PLACEHOLDER)) {
    // The toolkit counts an empty variable as missing, with this one exception.
    if (variables.get(name) || name === "APP_NAME_SUFFIX") continue;
    const home = name.startsWith("SECRET_") ? `${envFile}.user` : envFile;
    if (variables.has(name)) {
      yield error(file, `${placeholder} is empty.`, `Give ${name} a value in ${home}.`);
      continue;
    }
    const similar = [...variables.keys()].find((known) => distance(known, name.toUpperCase()) <= 2);
    const fix = `Set ${name} in ${home}${similar ? `, or did you mean ${similar}?` : "."}`;
    yield error(file, `Neither an env file nor an earlier action supplies ${placeholder}.`, fix);
  }
}
