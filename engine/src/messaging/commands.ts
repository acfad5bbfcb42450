// Commands: which one a message is, what it is about, and whom it is for.

import { isRefusal } from "../kernel/people.ts";
import type { Transport } from "../kernel/transport.ts";
import { type Words, wordsFor } from "../languages/index.ts";
import type { Conversation, Person } from "../people/person.ts";
import { literalPattern, quote } from "../support/text.ts";
import { within } from "../support/time.ts";
import { type Mention, peopleIn, type Written, wordsOf } from "./activities.ts";

/** Matches the start of a message to a command, as people type it: in any letter case, with any spacing. */
export class Commands<Target> {
  readonly #entries: Array<{ pattern: RegExp; target: Target }> = [];

  add(command: string, target: Target): void {
    const words = literalPattern(command.trim().toLowerCase()).replace(/\s+/g, "\\s+");
    const pattern = new RegExp(`^\\s*${words}(?:\\s+|$)`, "i");
    if (this.#entries.some((entry) => entry.pattern.source === pattern.source))
      throw new Error(`The command "${command}" has a handler already.`);
    this.#entries.push({ pattern, target });
    this.#entries.sort((one, other) => other.pattern.source.length - one.pattern.source.length);
  }

  /** Only the sender's own words count. `rest` is the message without the command. */
  match({ parts }: Written): { target: Target; rest: Parts } | undefined {
    const index = parts.findIndex((part) => typeof part === "string" && part.trim());
    const start = parts[index];
    if (typeof start !== "string") return undefined;
    const entry = this.#entries.find(({ pattern }) => pattern.test(start));
    return entry && { target: entry.target, rest: parts.with(index, start.replace(entry.pattern, "")) };
  }
}

type Parts = Written["parts"];

/** What may stand between the closing mentions, and after them. */
const BETWEEN = /^(?:[\s,;&/+、，と和与及或]|\b(?:and|or|und|oder|et|ou|y|e|o|u|i|oraz|lub|albo)\b)*$/i;
const AFTER = /^(?:[^\p{L}\p{N}]|\b(?:please|pls|thanks|thank you|thx)\b)*$/iu;
/** A sentence that stops at one of these goes on into the mention. */
const UNFINISHED = /(?:^|\s)(?:for|to|of|from|with|by|about)$/i;
/** A name that was typed and not picked from Teams' list. */
const TYPED_NAME = /(?:^|\s)(@\p{L}[\p{L}\p{N}._-]*(?: \p{Lu}\p{L}*)?)[\s,.!?]*$/u;

/**
 * Splits what follows a command into its argument and the people mentioned at its end. Where a mention that was meant
 * to be one of those would be lost, so that a default took its place, it gives the explanation instead.
 */
export function readArgument(
  rest: Parts,
  { unplaced, quotes }: Written,
  t: Words,
): { argument: string; mentions: Person[] } | { problem: string } {
  let end = rest.length;
  for (let index = end - 1; index >= 0; index--) {
    const part = rest[index] ?? "";
    if (typeof part !== "string") end = index;
    else if (!(end === rest.length ? AFTER : BETWEEN).test(part)) break;
  }
  const closing = rest.slice(end).filter((part) => typeof part !== "string");
  const argument = wordsOf(rest.slice(0, end));
  const ending = argument.slice(-200);

  const other = closing.find(({ kind }) => kind !== "person");
  if (other)
    return {
      problem: t("{name} is a {kind}, and only people can answer. Mention each person by name.", {
        name: quote(other.name),
        kind: t(other.kind === "tag" ? "tag" : other.kind === "bot" ? "bot" : "channel"),
      }),
    };
  const typed = TYPED_NAME.exec(ending)?.[1];
  if (typed)
    return { problem: t("{name} is only text. Type @ and pick the person from the list.", { name: quote(typed) }) };

  const opening = rest.find((part) => typeof part !== "string" || part.trim());
  const unclear: Mention | undefined =
    (UNFINISHED.test(ending) ? closing[0] : undefined) ??
    (closing.length === 0 && typeof opening === "object" ? opening : undefined) ??
    // A forwarded message brings the mentions of its author.
    (quotes.some(({ kind }) => kind === "forward") ? undefined : unplaced[0]);
  if (unclear)
    return {
      problem: t(
        "I cannot tell whether I should ask {name}. Write what it is about first, and mention the people to ask at the very end.",
        { name: quote(unclear.name) },
      ),
    };
  return { argument: closing.length > 0 ? argument.replace(/[,;:]$/, "") : argument, mentions: peopleIn(closing) };
}

const LOOKUP_MS = 3000;

type Presence = "present" | "absent" | "withheld" | "failed";

/**
 * Explains who of these is not in the conversation. Some tags look like people, and are found out here. Where Teams
 * will not say, as in a shared channel, everyone is taken to be there: the request is still open to them alone.
 */
export async function explainAbsence(
  transport: Transport,
  conversation: Conversation,
  sender: Person,
  people: readonly Person[],
): Promise<string | undefined> {
  if (conversation.channel !== "msteams") return undefined;
  const presenceOf = ({ id }: Person): Promise<Presence> => {
    const ask = () =>
      transport.member(conversation, id).then(
        (member) => (member ? "present" : "absent"),
        (error) => (isRefusal(error) ? "withheld" : "failed"),
      );
    const twice = ask().then((presence) => (presence === "failed" ? ask() : presence));
    return within<Presence>(LOOKUP_MS, twice, () => "failed");
  };
  const answers = await Promise.all(people.map(presenceOf));
  const absent = people.find((_, index) => answers[index] === "absent");
  if (!absent) return undefined;

  // A list of members that lacks the sender says nothing of anyone.
  const ofSender = await presenceOf(sender);
  const [t, name] = [wordsFor(conversation), quote(absent.name)];
  if (ofSender === "failed")
    return t("I could not check whether {name} is in this conversation. Please try again.", { name });
  if (ofSender !== "present") return undefined;
  return t(
    "{name} is not a person in this conversation, and could not answer here. Add them, or mention someone else.",
    { name },
  );
}
