// A conversation's messages take turns with the agent. This file starts their runs, and looks after those that wait.
import type { ReceivedMessage } from "../bot/bot.ts";
import { type ConversationTransaction, type Internals, idFrom, internalsOf, quote } from "../bot/internals.ts";
import { Button, Text } from "../cards/components.ts";
import type { Clicked, Turn } from "../messaging/handlers.ts";
import { samePerson } from "../people/person.ts";
import type { Json } from "../platform.ts";
import { AGENT_LIMITS, CANCEL_ACTION, queueOf, RESET_FLOW, TURN_FLOW } from "./context.ts";
import { keepFiles, suitsModels } from "./files.ts";

export async function acceptMessage(turn: Turn & ReceivedMessage): Promise<void> {
  const { thread, text } = turn;
  const files = internalsOf(thread).agentSettings?.kind === "built-in" ? turn.files.filter(suitsModels) : turn.files;
  for (const { name } of turn.files.filter((file) => !files.includes(file)))
    await thread.post(`I could not read ${quote(name)}: the agent takes UTF-8 text, PDF, PNG, JPEG, GIF and WebP.`);

  if (!text && files.length === 0) return void (await thread.post("What would you like me to do?"));
  await enqueue(turn, TURN_FLOW, async (tx) => ({ text, files: await keepFiles(tx, files) }));
}

/**
 * Anyone in a chat may reset it, since all of them can write to the memory anyway. A reset waits its turn, so it never
 * ends someone else's request. It does cancel a request that the sender's own message led to.
 */
export function acceptReset(turn: Turn): Promise<void> {
  const { thread, from } = turn;
  return enqueue(turn, RESET_FLOW, async (tx) => {
    for (const { requester, cancel } of (await tx.lockQueue(queueOf(thread.conversation))).requests) {
      if (requester && samePerson(requester, from)) await cancel(from, "the conversation was reset");
    }
    return undefined;
  });
}

/**
 * The look at the queue, the start and the word to a sender who has to wait are one transaction, so no request can
 * open unnoticed in between.
 */
async function enqueue(
  { thread, from }: Turn,
  flow: string,
  prepareInput: (tx: ConversationTransaction) => Promise<Json | undefined>,
): Promise<void> {
  const engine = internalsOf(thread);
  const queue = queueOf(thread.conversation);
  await engine.starting(flow, async (tx, id) => {
    const most = AGENT_LIMITS.queue;
    if ((await tx.lockQueue(queue)).queued.length >= most)
      await tx.notify(`${most} messages are waiting for the agent already. Please send that one again later.`);
    else await tx.start({ id, flow, queue, input: await prepareInput(tx), by: from });
    await offerToCancel(engine, tx);
  });
}

/** Says why the latest message has no answer yet, if an open request is the reason. It says so once. */
export async function offerToCancel({ conversation, capabilities }: Internals, tx: ConversationTransaction) {
  const { queued, requests } = await tx.lockQueue(queueOf(conversation));
  const latest = queued.at(-1);
  if (!latest || requests.length === 0) return;
  const ids = requests.map(({ id }) => id);
  const requester = requests[0]?.requester?.name || "The person who asked";
  await tx.postOnce(idFrom("agent-waiting", latest, ...ids), [
    <Text>I have kept your message, and will take it up once the agent's open question is settled.</Text>,
    capabilities.cards && conversation.type !== "personal" && (
      <Text>{`${requester} can cancel it, and so can those who may answer it.`}</Text>
    ),
    capabilities.cards && (
      <Button onClick={{ id: CANCEL_ACTION }} value={ids}>
        Cancel the question
      </Button>
    ),
  ]);
}

/** The button names its requests, so an old one cannot cancel a later request. */
export async function cancelRequests({ thread, from, value, message }: Turn & Clicked<string[]>): Promise<void> {
  const isAllSettled = await internalsOf(thread).transaction(async (tx) => {
    const { requests } = await tx.lockQueue(queueOf(thread.conversation));
    let isRefused = false;
    for (const { requester, mayAnswer, cancel } of requests.filter(({ id }) => value.includes(id))) {
      // Whoever may answer it could reject it, which ends it no less.
      if ((requester && samePerson(requester, from)) || mayAnswer(from)) await cancel(from);
      else isRefused = true;
    }
    const refusal = `${from.name || "Sorry"}: only the person who asked, or someone who may answer, can cancel a question.`;
    if (isRefused) await tx.notify(refusal);
    return !isRefused;
  });
  if (isAllSettled) await thread.update(message, "That question is settled, so your message no longer waits for it.");
}
