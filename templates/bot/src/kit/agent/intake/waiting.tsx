import { type Conversation, samePerson } from "../../model.ts";
import { Button, Text } from "../../renderer/components.ts";
import { toTree } from "../../renderer/index.ts";
import { capabilitiesOf } from "../../runtime/channels.ts";
import { cancelChoice } from "../../runtime/choices/endings.ts";
import { mayAnswer } from "../../runtime/choices/rule.ts";
import { bindControls } from "../../runtime/controls.ts";
import type { Clicked } from "../../runtime/handlers/action.ts";
import type { Turn } from "../../runtime/handlers/context.ts";
import { type Kernel, persist, type WorkingKernel } from "../../runtime/kernel.ts";
import { renderFor } from "../../runtime/outbox/compose.ts";
import { queueNotice, queuePost } from "../../runtime/outbox/queue.ts";
import * as choices from "../../store/choices.ts";
import { idFrom } from "../../store/ids.ts";
import type { Transaction } from "../../store/index.ts";
import * as runs from "../../store/runs.ts";
import type { ChoiceRow } from "../../store/tables.ts";
import { CANCEL_ACTION, queueOf } from "../names.ts";

/** Who waits for the agent in a conversation, and the open questions that they wait behind. */
export async function lockQueue(tx: Transaction, conversation: Conversation) {
  const queue = queueOf(conversation);
  await tx.lock(`queue:${queue}`);
  const all = await runs.inQueue(tx, { queue });
  const current = all.find(({ status }) => status !== "queued");
  const questions: ChoiceRow[] = [];
  for (const { id } of current ? await choices.openOfRun(tx, { id: current.id }) : []) {
    const choice = await choices.find(tx, { id });
    if (choice) questions.push(choice);
  }
  const queued = all.filter((run) => run !== current).map(({ id }) => id);
  return { waiting: queued.length, latest: queued.sort().at(-1), questions };
}

/** Says why the latest message has no answer yet, if an open question is the reason. It says so once. */
export async function offerToCancel(kernel: Kernel, tx: Transaction, to: Conversation): Promise<void> {
  const { latest, questions } = await lockQueue(tx, to);
  if (!latest || questions.length === 0) return;
  const ids = questions.map(({ id }) => id);
  const requester = questions[0]?.request.requester?.name || "The person who asked";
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
  await queuePost(kernel, tx, to, { id, body: renderFor(to, card), controls: hasButton ? controls : undefined });
}

/** For messages that came while the agent was still on its way to the question. */
export const tellThoseWaiting = (kernel: WorkingKernel, conversation: Conversation): Promise<void> =>
  persist(kernel, (tx) => offerToCancel(kernel, tx, conversation));

/** The button names its questions, so an old one cannot cancel a later question. */
export async function cancelQuestion({ thread, from: by, value, message }: Turn & Clicked<string[]>): Promise<void> {
  const { kernel } = thread.scope;
  const isAllSettled = await persist(kernel, async (tx) => {
    let isRefused = false;
    for (const id of value) {
      const choice = await choices.lock(tx, id);
      if (!choice || choice.answer) continue;
      const { request } = choice;
      // Whoever may answer it could reject it, which ends it no less.
      const isEntitled = (request.requester && samePerson(request.requester, by)) || mayAnswer(request, by);
      if (isEntitled) await cancelChoice(kernel, tx, id, { by });
      else isRefused = true;
    }
    const refusal = `${by.name || "Sorry"}: only the person who asked, or someone who may answer, can cancel a question.`;
    if (isRefused) await queueNotice(kernel, tx, thread.conversation, refusal);
    return !isRefused;
  });
  if (isAllSettled) await thread.update(message, "That question is settled, so your message no longer waits for it.");
}
