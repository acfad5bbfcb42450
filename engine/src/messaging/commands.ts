import { literalPattern } from "../support/text.ts";

/** Matches the start of a message to a command, as people type it: in any letter case, with any spacing. */
export class Commands<Target> {
  readonly #entries: Array<{ pattern: RegExp; target: Target }> = [];

  add(command: string, target: Target): void {
    const words = literalPattern(command.trim().toLowerCase()).replace(/\s+/g, "\\s+");
    const pattern = new RegExp(`^${words}(?:\\s+|$)`, "i");
    if (this.#entries.some((entry) => entry.pattern.source === pattern.source))
      throw new Error(`The command "${command}" has a handler already.`);
    this.#entries.push({ pattern, target });
    this.#entries.sort((one, other) => other.pattern.source.length - one.pattern.source.length);
  }

  match(text: string): { target: Target; argument: string } | undefined {
    const entry = this.#entries.find(({ pattern }) => pattern.test(text));
    return entry && { target: entry.target, argument: text.replace(entry.pattern, "") };
  }
}
