// How the agent asks a person, whether about one of the bot's tools or about an interrupt.

import { isPersonRef, mayAnswer, needsRoster, phrase, ruleFor, sameRule, splitPhrases } from "../bot/internals.ts";
import { Button, Context, Field, Fields, Text } from "../cards/components.ts";
import { type Content, toTree } from "../cards/tree.ts";
import { because, english } from "../languages/index.ts";
import { type PersonRef, samePerson } from "../people/person.ts";
import type { Answer, Vote } from "../store/documents.ts";
import { EngineError } from "../support/errors.ts";
import { type AgentTurn, REPEATABLE, referenceTo, wordsOf } from "./context.ts";
import { updateNotices } from "./queue.tsx";
import type { Audience } from "./tool.ts";

/**
 * Settles where and for how long a request is asked. A step stores the result, so that a later deployment cannot
 * change a request that is open. Throws if nobody entitled would ever see the card.
 */
export function resolveAudience({ thread, requester }: AgentTurn, audience: Audience): Audience {
  const { approvers = "requester", needed = 1 } = audience;
  const isPersonal = thread.conversation.type === "personal";
  // An open request holds up everyone's messages in a shared chat.
  const expiresIn = audience.expiresIn ?? (isPersonal ? "7d" : "1d");
  const settled = { ...audience, approvers, needed, expiresIn };
  const rule = ruleOf(settled, requester);
  if (settled.askIn || !isPersonal || (mayAnswer({ rule, requester }, requester) && needed === 1)) return settled;
  if (needsRoster(rule)) return { ...settled, askIn: "each" };
  const [only, ...others] = typeof approvers === "string" ? [] : approvers.filter(isPersonRef);
  if (only && others.length === 0) return { ...settled, askIn: only };
  throw new NobodyHereError(
    because("Its approvers are not in this personal chat. Ask again in a chat that they are in."),
  );
}

export class NobodyHereError extends EngineError {}

/** The votes that agreed, and the rule under which they were asked for. */
export type Consent = { votes: Vote[]; audience: Audience };

/** Whether votes that were given under an earlier rule meet this one. */
export function meetsRule({ requester }: AgentTurn, { votes, audience }: Consent, current: Audience): boolean {
  const rule = ruleOf(current, requester);
  // "Anyone" means anyone where the card is.
  if (typeof rule.approvers === "string" && !isSamePlace(audience.askIn, current.askIn)) return false;
  // Under the same rule they were judged when they were given. Under another, only those named by id count.
  if (sameRule(ruleOf(audience, requester), rule)) return true;
  return votes.filter(({ by }) => mayAnswer({ rule, requester }, by)).length >= rule.needed;
}

const ONE_WAY_TO_AGREE = [{ key: "", title: "", rejects: false }];

const ruleOf = ({ askIn, ...options }: Audience, requester: PersonRef) =>
  ruleFor({ ...options, askIn: askIn === "each" ? askIn : undefined }, requester, ONE_WAY_TO_AGREE);

const isSamePlace = (one: Audience["askIn"], other: Audience["askIn"]) =>
  typeof one === "object" && typeof other === "object" ? samePerson(one, other) : one === other;

export const RULE_CHANGED = phrase(
  "The rule for who must approve this has changed, so it needs approval under the new rule.",
);

/** With `about`, the facts on the card, a later release may reword it while it is open. */
type Asking = { name: string; card: Content; about?: unknown };

/** One of the agent's requests. One that cannot be asked ends as undeliverable, so that the agent hears of it. */
export async function ask(
  turn: AgentTurn,
  { name, card: content, about }: Asking,
  audience: Audience,
): Promise<Answer> {
  const { thread, step, engine, runId } = turn;
  const { askIn, ...rule } = audience;
  const asking = async () => {
    const { card, phrases } = splitPhrases(toTree(content));
    return askIn === "each"
      ? thread.awaitChoice(card, { name, about, phrases, ...rule, askIn })
      : (askIn ? thread.to(askIn) : thread).awaitChoice(card, { name, about, phrases, ...rule });
  };
  const [answer] = await Promise.all([
    asking().catch(async (err): Promise<Answer> => {
      await step(`${name}: not asked`, () => engine.log.error({ err, run: runId }, "agent failed"), REPEATABLE);
      await thread.post(
        `${wordsOf(turn)("I could not ask the agent's question, so nothing was approved.")} ${referenceTo(turn)}`,
      );
      return { status: "undeliverable", reason: because("the question could not be shown") };
    }),
    // For messages that came while the agent was still on its way to this request.
    step(`${name}: queue`, () => updateNotices(engine), REPEATABLE),
  ]);
  return answer;
}

/** Characters that show as nothing, or that reorder the text around them. */
const HIDDEN = /[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u007f-\u009f]/gu;

const escaped = (text: string) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** JSON, so that no value can pass for another value or another field, with nothing in it hidden. */
const exactly = (value: unknown) => JSON.stringify(value, null, 2).replace(HIDDEN, escaped);

export function Details({ of }: { of: unknown }): Content {
  const entries = typeof of === "object" && of !== null && !Array.isArray(of) ? Object.entries(of) : undefined;
  if (!entries?.every(([name]) => /^[\w-]{1,64}$/.test(name))) return <Text monospace>{exactly(of)}</Text>;
  return (
    <Fields>
      {entries.map(([name, value]) => (
        <Field label={name}>
          <Text monospace>{exactly(value)}</Text>
        </Field>
      ))}
    </Fields>
  );
}

export const OnBehalfOf = ({ requester }: { requester: PersonRef }): Content => (
  <Context
    {...(requester.name
      ? phrase("The agent asks this on behalf of {name}.", { name: requester.name })
      : phrase("The agent asks this on behalf of the requester."))}
  />
);

export const Decision = ({ yes = english("Approve"), no = english("Reject") }): Content => [
  <Button value="yes" style="primary">
    {yes}
  </Button>,
  <Button value="no" style="danger" rejects>
    {no}
  </Button>,
];
