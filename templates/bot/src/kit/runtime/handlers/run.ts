import { randomUUID } from "node:crypto";
import * as conversations from "../../store/conversations.ts";
import * as handlers from "../../store/handlers.ts";
import type { Transaction } from "../../store/index.ts";
import type { Bot } from "../bot.ts";
import type { Incoming } from "../inbox/incoming.ts";
import type { ConnectedKernel, Kernel } from "../kernel.ts";
import { queueNotice } from "../outbox/queue.ts";
import { quote } from "../quote.ts";
import { conversationHolder, personHolder, State } from "../state.ts";
import { Thread } from "../thread.ts";
import type { Handler } from "./context.ts";
import { HandlerScope } from "./scope.ts";

/** Someone who wrote or clicked expects a reply, and is told when none will come. Other activities fail quietly. */
const expectsReply = (kind: string) => ["message", "click", "dialog-submit", "file-consent"].includes(kind);

export type Handled = { reply?: unknown; problem?: "failed" | "late" };

export async function runHandler(
  kernel: ConnectedKernel,
  bot: Bot,
  incoming: Incoming,
  handler: Handler,
): Promise<Handled> {
  const { key, kind, conversation, from, activity } = incoming;
  const scope = new HandlerScope(kernel, bot, from, key);
  let handled: Handled = { problem: "failed" };
  try {
    const reply = await handler({
      thread: new Thread(scope, conversation),
      from,
      activity,
      conversationState: new State(kernel.db, conversationHolder(conversation.id)),
      userState: new State(kernel.db, personHolder(from)),
    });
    handled = { reply };
  } catch (err) {
    const reference = randomUUID().slice(0, 8);
    kernel.log.error({ err, kind, reference }, "handler failed");
    const notice = `Something went wrong, and I could not finish that. Reference: ${reference}`;
    if (expectsReply(kind)) void scope.add((tx) => queueNotice(kernel, tx, conversation, notice));
  }
  await scope.close();
  return handled;
}

/** A handler may have done anything before it was cut short, so it is not run again. */
export async function abandonHandler(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const { received, conversation = "" } = (await handlers.find(tx, { id })) ?? {};
  if (!(await handlers.close(tx, { id })) || !received) return;
  kernel.log.warn({ kind: received.kind }, "handler cut short");
  const known = expectsReply(received.kind) && (await conversations.find(tx, { id: conversation }));
  if (!known) return;
  const what = `${received.text ? quote(received.text) : received.kind === "message" ? "a message" : "a click"} from ${received.from.name || "you"}`;
  await queueNotice(
    kernel,
    tx,
    known.address,
    `I was interrupted while handling ${what}. Please check the outcome, and try again if need be.`,
  );
}
