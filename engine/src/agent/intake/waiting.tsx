import { cancelRequest } from "../../approvals/endings.ts";
import { mayAnswer } from "../../approvals/rule.ts";
import { bindControls } from "../../cards/buttons.ts";
import { Button, Text } from "../../cards/components.ts";
import { toTree } from "../../cards/tree.ts";
import { type Kernel, persist, type WorkingKernel } from "../../kernel/kernel.ts";
import { capabilitiesOf } from "../../messaging/channels.ts";
import { renderFor } from "../../messaging/compose.ts";
import type { Clicked, Turn } from "../../messaging/handlers.ts";
import { queueNotice, queuePost } from "../../messaging/outbox.ts";
import { type Conversation, samePerson } from "../../people/person.ts";
import type { Transaction } from "../../store/index.ts";
import * as requests from "../../store/requests.ts";
import * as runs from "../../store/runs.ts";
import type { RequestRow } from "../../store/tables.ts";
import { idFrom } from "../../support/ids.ts";
import { CANCEL_ACTION, queueOf } from "../names.ts";

/** Who waits for the agent in a conversation, and the open requests that they wait behind. */
export async function lockQueue(tx: Transaction, conversation: Conversation) {
  const queue = queueOf(conversation);
  await tx.lock(`queue:${queue}`);
  const all = await runs.inQueue(tx, { queue });
  const current = all.find(({ status }) => status !== "queued");
  const questions: RequestRow[] = [];
  for (const { id } of current ? await requests.openOfRun(tx, { id: current.id }) : []) {
    const request = await requests.find(tx, { id });
    if (request) questions.push(request);
  }
  const queued = all.filter((run) => run !== current).map(({ id }) => id);
  return { waiting: queued.length, latest: queued.sort().at(-1), questions };
}

/** Says why the latest message has no answer yet, if an open request is the reason. It says so once. */
export async function offerToCancel(kernel: Kernel, tx: Transaction, to: Conversation): Promise<void> {
  const { latest, questions } = await lockQueue(tx, to);
  if (!latest || questions.length === 0) return;
  const ids = questions.map(({ id }) => id);
  const requester = questions[0]?.spec.requester?.name || "The person who asked";
  const hasButton = capabilitiesOf(to).cards;
  const content = [
    <Text>I have kept your message, and will take it up once the agent's open question is settled.</Text>,
    hasButton && to.type !== "personal" && (
      <Text>{`${requester} can cancel it, and so can those who may answer it.`}</Text>
    ),
    hasButton && (
      <Button onClick={{ id: CANCEL_ACTION }} value={ids}>
        Cancel the question
      </Button>
    ),
  ];
  const id = idFrom("agent-waiting", latest, ...ids);
  const { card, ...controls } = bindControls(toTree(content), id);
  await queuePost(kernel, tx, to, {
    id,
    body: renderFor(kernel, to, card),
    controls: hasButton ? controls : undefined,
  });
}

/** For messages that came while the agent was still on its way to the request. */
export const tellThoseWaiting = (kernel: WorkingKernel, conversation: Conversation): Promise<void> =>
  persist(kernel, (tx) => offerToCancel(kernel, tx, conversation));

/** The button names its requests, so an old one cannot cancel a later request. */
export async function cancelQuestion({ thread, from: by, value, message }: Turn & Clicked<string[]>): Promise<void> {
  const { kernel } = thread.scope;
  const isAllSettled = await persist(kernel, async (tx) => {
    let isRefused = false;
    for (const id of value) {
      const request = await requests.lock(tx, id);
      if (!request || request.answer) continue;
      const { spec } = request;
      // Whoever may answer it could reject it, which ends it no less.
      const isEntitled = (spec.requester && samePerson(spec.requester, by)) || mayAnswer(spec, by);
      if (isEntitled) await cancelRequest(kernel, tx, id, { by });
      else isRefused = true;
    }
    const refusal = `${by.name || "Sorry"}: only the person who asked, or someone who may answer, can cancel a question.`;
    if (isRefused) await queueNotice(kernel, tx, thread.conversation, refusal);
    return !isRefused;
  });
  if (isAllSettled) await thread.update(message, "That question is settled, so your message no longer waits for it.");
}
