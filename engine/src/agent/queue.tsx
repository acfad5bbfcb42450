// A conversation's messages take turns with the agent. This file starts their runs, and looks after those that wait.

import type { ReceivedMessage } from "../bot/bot.ts";
import { type ConversationTransaction, type Internals, idFrom, internalsOf, quote } from "../bot/internals.ts";
import { Button, Text } from "../cards/components.ts";
import type { Content } from "../cards/tree.ts";
import { because, type Words, wordsFor } from "../languages/index.ts";
import type { Clicked, Turn } from "../messaging/handlers.ts";
import { type Conversation, type PersonRef, samePerson } from "../people/person.ts";
import {
  AGENT_LIMITS,
  CANCEL_ACTION,
  memories,
  queueOf,
  RESET_FLOW,
  resetTurns,
  storedValue,
  TURN_FLOW,
} from "./context.ts";
import { keepFiles, suitsModels } from "./files.ts";

export async function acceptMessage(turn: Turn & ReceivedMessage): Promise<void> {
  const { thread, text, from } = turn;
  const engine = internalsOf(thread);
  const t = wordsFor(thread.conversation);
  const files = engine.agentSettings?.kind === "built-in" ? turn.files.filter(suitsModels) : turn.files;
  for (const { name } of turn.files.filter((file) => !files.includes(file)))
    await thread.post(
      t("I could not read {name}: the agent takes UTF-8 text, PDF, PNG, JPEG, GIF and WebP.", { name: quote(name) }),
    );

  if (!text && files.length === 0) return void (await thread.post(t("What would you like me to do?")));
  // The look at the queue, the start and the word to a sender who has to wait are one transaction, so no request can
  // open unnoticed in between.
  await engine.starting(TURN_FLOW, async (tx, id) => {
    const queue = queueOf(thread.conversation);
    const { current, queued } = await tx.lockQueue(queue);
    if (queued.length >= AGENT_LIMITS.queue) return tx.post(tooMany(t));
    await tx.start({ id, flow: TURN_FLOW, queue, input: { text, files: await keepFiles(tx, files) }, by: from });
    if (current) await reviseNotices(engine, tx, { isArrival: true });
  });
}

const tooMany = (t: Words) =>
  t("{count} messages are waiting for the agent already. Please send that one again later.", {
    count: AGENT_LIMITS.queue,
  });

/**
 * Anyone in a chat may reset it, since all of them can write to the memory anyway. It ends the turn under way and the
 * sender's own waiting messages. It never ends someone else's request, and waits its turn behind one.
 */
export async function acceptReset({ thread, from }: Turn): Promise<void> {
  const engine = internalsOf(thread);
  const t = wordsFor(thread.conversation);
  const queue = queueOf(thread.conversation);
  const isOwn = ({ requester }: { requester?: PersonRef }) => requester !== undefined && samePerson(requester, from);
  await engine.starting(RESET_FLOW, async (tx, id) => {
    const { current, queued, requests } = await tx.lockQueue(queue);
    if (!requests.every(isOwn)) {
      if (queued.length >= AGENT_LIMITS.queue) return tx.post(tooMany(t));
      await tx.start({ id, flow: RESET_FLOW, queue, input: undefined, by: from });
      return reviseNotices(engine, tx);
    }

    await memories.lock(tx);
    await memories.write(tx, undefined);
    const before = (await resetTurns.lock(tx)) ?? [];
    const earlier = queued.filter(({ id }) => before.includes(id));
    const dropped = queued.filter((run) => run.flow === TURN_FLOW && isOwn(run) && !earlier.includes(run));
    const ended = current && [current, ...earlier, ...dropped].map(({ id }) => id);
    await resetTurns.write(tx, ended);
    for (const { cancel } of requests) await cancel(from, because("the conversation was reset"));
    await reviseNotices(engine, tx);
    const count = dropped.length;
    const note =
      count === 0
        ? ""
        : ` ${count === 1 ? t("It will not answer your waiting message.") : t("It will not answer your waiting {count} messages.", { count })}`;
    await tx.post(forgotten(thread.conversation, from) + note);
  });
}

export function forgotten(conversation: Conversation, by: PersonRef | undefined): string {
  const t = wordsFor(conversation);
  return conversation.type === "personal"
    ? t("The agent has forgotten this conversation.")
    : t("The agent has forgotten this conversation, as {name} asked.", { name: by?.name || t("someone") });
}

/** A word to the sender of a message that waits: behind these open requests, or with none, behind the agent's work. */
type Notice = { id: string; run: string; requests: string[] };

const notices = storedValue<Notice[]>("kit:agent-waiting");

const settled = (conversation: Conversation) =>
  wordsFor(conversation)("That question is settled, so your message no longer waits for it.");

/** For whenever a request has opened or ended, or a turn has begun. */
export const updateNotices = (engine: Internals): Promise<void> =>
  engine.transaction((tx) => reviseNotices(engine, tx));

/** Says once why the latest message has no answer yet, and takes back what is no longer so. */
async function reviseNotices(engine: Internals, tx: ConversationTransaction, { isArrival = false } = {}) {
  const { queued, requests } = await tx.lockQueue(queueOf(engine.conversation));
  const before = (await notices.lock(tx)) ?? [];
  if (queued.length + before.length === 0) return;
  const ended = (await resetTurns.lock(tx)) ?? [];
  const waiting = queued.filter(({ id }) => !ended.includes(id));
  const latest = waiting.at(-1);
  const open = requests.map(({ id }) => id);

  const isTrue = ({ run, requests }: Notice) =>
    requests.length > 0
      ? requests.some((id) => open.includes(id))
      : waiting.some(({ id }) => id === run) && !(run === latest?.id && open.length > 0);
  const kept = before.filter(isTrue);
  if (engine.capabilities.updates)
    for (const notice of before.filter((one) => !kept.includes(one)))
      await tx.edit(notice.id, notice.requests.length > 0 ? settled(engine.conversation) : null);

  const id = latest && (open.length > 0 || isArrival) && idFrom("agent-waiting", latest.id, ...open);
  if (id && !kept.some((notice) => notice.id === id)) {
    await tx.post(noticeFor(engine, latest.flow, requests), id);
    kept.push({ id, run: latest.id, requests: open });
  }
  await notices.write(tx, kept.length > 0 ? kept : undefined);
}

function noticeFor(engine: Internals, flow: string, requests: Array<{ id: string; requester?: PersonRef }>): Content {
  const { conversation, capabilities } = engine;
  const t = wordsFor(conversation);
  const isReset = flow === RESET_FLOW;
  if (requests.length === 0)
    return t(
      isReset
        ? "I will reset the agent once the agent has finished with an earlier one."
        : "I have kept your message, and will take it up once the agent has finished with an earlier one.",
    );
  const requester = requests[0]?.requester?.name || t("The person who asked");
  return [
    <Text>
      {t(
        isReset
          ? "I will reset the agent once the agent's open question is settled."
          : "I have kept your message, and will take it up once the agent's open question is settled.",
      )}
    </Text>,
    capabilities.cards && !isReset && <Text>{t("Only the buttons on its card answer it.")}</Text>,
    capabilities.cards && conversation.type !== "personal" && (
      <Text>{t("{name} can cancel it, and so can those who may answer it.", { name: requester })}</Text>
    ),
    capabilities.cards && (
      <Button onClick={{ id: CANCEL_ACTION }} value={requests.map(({ id }) => id)}>
        {t("Cancel the question")}
      </Button>
    ),
  ];
}

/** The button names its requests, so an old one cannot cancel a later request. */
export async function cancelRequests({ thread, from, value, message }: Turn & Clicked<string[]>): Promise<void> {
  const t = wordsFor(thread.conversation);
  const isAllSettled = await internalsOf(thread).transaction(async (tx) => {
    const { requests } = await tx.lockQueue(queueOf(thread.conversation));
    let isRefused = false;
    for (const { requester, mayAnswer, cancel } of requests.filter(({ id }) => value.includes(id))) {
      // Whoever may answer it could reject it, which ends it no less.
      if ((requester && samePerson(requester, from)) || mayAnswer(from)) await cancel(from);
      else isRefused = true;
    }
    const refusal = t("{name}: only the person who asked, or someone who may answer, can cancel a question.", {
      name: from.name || t("Sorry"),
    });
    if (isRefused) await tx.post(refusal);
    return !isRefused;
  });
  if (isAllSettled) await thread.update(message, settled(thread.conversation));
}
