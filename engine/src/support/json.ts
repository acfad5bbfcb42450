/** A value that survives being stored or sent as JSON. */
export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json | undefined };

/** A copy of the value as it will read after being stored as JSON. */
export const asStored = (value: unknown): Json | undefined => JSON.parse(JSON.stringify({ value })).value;

/** The parts of a type that JSON would lose, looking five levels deep. `never` if there are none. */
export type Unstorable<T, Depth extends unknown[] = []> = Depth["length"] extends 5
  ? never
  : unknown extends T
    ? never
    : T extends string | number | boolean | { toJSON(): unknown }
      ? never
      : T extends bigint | symbol | ((...args: never[]) => unknown)
        ? T
        : T extends readonly (infer Item)[]
          ? Unstorable<Item, [...Depth, 0]>
          : T extends object
            ? { [Key in keyof T]-?: Unstorable<T[Key], [...Depth, 0]> }[keyof T]
            : never;

/** Like `asStored`, but throws a `TypeError` that names the part which JSON would empty or change. */
export function storedWhole(value: unknown, what: string): Json | undefined {
  const refuseLosses = (key: string, part: unknown) => {
    const kind = lostKindOf(part);
    if (kind) throw new TypeError(`${key === "value" ? "it" : `"${key}"`} is ${kind}`);
    return part;
  };
  try {
    return JSON.parse(JSON.stringify({ value }, refuseLosses)).value;
  } catch (cause) {
    const [reason] = (cause as Error).message.split("\n");
    throw new TypeError(`${what} cannot be stored as JSON: ${reason}.`, { cause });
  }
}

function lostKindOf(part: unknown): string | undefined {
  if (typeof part === "bigint") return "a BigInt";
  if (typeof part === "function" || typeof part === "symbol") return `a ${typeof part}`;
  if (typeof part === "number") return Number.isFinite(part) ? undefined : String(part);
  if (typeof part !== "object" || part === null || Array.isArray(part)) return undefined;
  const type = Object.getPrototypeOf(part);
  if (type === null || Object.getPrototypeOf(type) === null) return undefined;
  const keepsDataInFields =
    Object.prototype.toString.call(part) === "[object Object]" && Object.keys(part).length > 0 && !hasGetters(type);
  return keepsDataInFields ? undefined : `an instance of ${part.constructor.name}`;
}

function hasGetters(type: object): boolean {
  const base = Object.getPrototypeOf(type);
  return (
    base !== null && (Object.values(Object.getOwnPropertyDescriptors(type)).some(({ get }) => get) || hasGetters(base))
  );
}

/** The same JSON with every object's keys in one order, so that equal values give equal text. */
export function withSortedKeys(value: Json | undefined): Json | undefined {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withSortedKeys(item) ?? null);
  const entries = Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1));
  return Object.fromEntries(entries.map(([key, inner]) => [key, withSortedKeys(inner)]));
}
