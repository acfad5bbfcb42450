import type { PersonRef } from "../people/person.ts";
import { literalPattern } from "../support/text.ts";

const ERASED = "[erased]";

/** All that one person is known by. It grows as records link their Teams id, object id and names. */
export class Identity {
  readonly ids = new Set<string>();
  readonly #names = new Set<string>();

  constructor(id: string) {
    this.ids.add(id.trim().toLowerCase());
  }

  is(value: unknown): value is PersonRef & { email?: string } {
    const { id, aadObjectId, email } = (value ?? {}) as Record<string, unknown>;
    return [id, aadObjectId, email].some((one) => typeof one === "string" && this.ids.has(one.toLowerCase()));
  }

  learnFrom(value: unknown): void {
    if (typeof value !== "object" || value === null) return;
    if (this.is(value)) {
      for (const id of [value.id, value.aadObjectId, value.email])
        if (typeof id === "string" && id) this.ids.add(id.toLowerCase());
      if (typeof value.name === "string" && value.name) this.#names.add(value.name);
    }
    for (const inner of Object.values(value)) this.learnFrom(inner);
  }

  /** Whether one of their ids is a value here, or ends one such as `person:<tenant>:<id>`. */
  appearsIn(value: unknown): boolean {
    if (typeof value === "object" && value !== null) return Object.values(value).some((inner) => this.appearsIn(inner));
    const text = typeof value === "string" ? `:${value.toLowerCase()}` : "";
    return [...this.ids].some((id) => text.endsWith(`:${id}`));
  }

  /** A copy without their ids, and without their names where these stand as whole words. */
  removeFrom<T>(value: T): T {
    const replace = (_: string, inner: unknown) => {
      if (typeof inner !== "string") return this.is(inner) ? { name: ERASED } : inner;
      return this.appearsIn(inner) ? ERASED : this.#withoutNames(inner);
    };
    return JSON.parse(JSON.stringify(value, replace));
  }

  #withoutNames(text: string): string {
    const wholeWord = (name: string) =>
      new RegExp(`(?<![\\p{L}\\p{N}])${literalPattern(name)}(?![\\p{L}\\p{N}])`, "gu");
    return [...this.#names].reduce((rest, name) => rest.replace(wholeWord(name), ERASED), text);
  }
}
