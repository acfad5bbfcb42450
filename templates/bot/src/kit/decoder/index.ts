import { type CardAction, ENVELOPE_KEYS } from "../envelope.ts";

/**
 * Decodes a button click, flat or nested under `action.data`. Anything else gives `undefined`. Never throws.
 *
 * The result is only what the client claims: check it against what the card offered.
 */
export function parseCardAction(activity: unknown): CardAction | undefined {
  try {
    const payload = read(activity, "value");
    const envelope = read(read(payload, "action"), "data") ?? payload;
    const id = read(envelope, "ckActionId");
    if (typeof id !== "string") return undefined;

    const click: CardAction = { id, value: read(envelope, "value") };
    const inputs = Object.keys(payload as object).filter((key) => !ENVELOPE_KEYS.has(key));
    if (inputs.length > 0) click.values = pick(payload, inputs);
    return click;
  } catch {
    // Only a getter or a proxy can throw here.
    return undefined;
  }
}

/** The key that ties a click to the conversation of its card, or `""` when the activity names none. Never throws. */
export function conversationKeyOf(activity: unknown): string {
  try {
    const id = read(read(activity, "conversation"), "id");
    return typeof id === "string" ? id : "";
  } catch {
    return "";
  }
}

function pick(source: unknown, keys: string[]): Record<string, unknown> {
  // With no prototype, `__proto__` is an ordinary key, and adding many keys stays cheap.
  const picked = Object.create(null);
  for (const key of keys) picked[key] = read(source, key);
  return Object.setPrototypeOf(picked, Object.prototype);
}

function read(source: unknown, key: string): unknown {
  return typeof source === "object" && source !== null ? (source as Record<string, unknown>)[key] : undefined;
}
