import {
  type DialogReply,
  type Events,
  externalId,
  type Incoming,
  type Receiver,
  within,
  wordsFor,
} from "copilotkit-teams-engine/platform";
import * as z from "zod";
import { parseCardAction } from "../../decoder/index.ts";
import type { InboundActivity } from "./activity.ts";
import type { Meaning } from "./meaning.ts";

/** Teams documents five seconds, of which the network needs some. */
const DEADLINE_MS = 4000;

const feedback = z.object({
  actionName: z.literal("feedback"),
  actionValue: z.object({ reaction: z.enum(["like", "dislike"]), feedback: z.unknown().optional() }),
});
const consent = z.object({
  action: z.enum(["accept", "decline"]),
  context: z.object({ offer: externalId }),
  uploadInfo: z
    .object({
      uploadUrl: z.string(),
      contentUrl: z.string(),
      name: z.string(),
      uniqueId: z.string(),
      fileType: z.string().optional(),
    })
    .optional()
    .catch(undefined),
});

const isFeedback = ({ name, value }: InboundActivity) =>
  name === "message/submitAction" && (value as { actionName?: unknown } | undefined)?.actionName === "feedback";

/** Invokes that the kit did not cause itself go to the team's handler of that name. */
export function meaningOfInvoke(activity: InboundActivity): Meaning[] {
  const { name = "", value, replyToId } = activity;
  if (isFeedback(activity)) {
    const given = feedback.safeParse(value).data?.actionValue;
    return given
      ? [
          {
            kind: "feedback",
            detail: { reaction: given.reaction, comment: commentIn(given.feedback), activityId: replyToId },
          },
        ]
      : [];
  }
  const click =
    /^task\/(fetch|submit)$/.test(name) && parseCardAction({ value: (value as { data?: unknown } | undefined)?.data });
  if (click) {
    const detail: Events["click"] = { values: {}, ...click, replyToId };
    return [{ kind: name === "task/fetch" ? "dialog-open" : "dialog-submit", detail }];
  }
  const answer = name === "fileConsent/invoke" && consent.safeParse(value).data;
  if (answer && (answer.action === "decline" || answer.uploadInfo)) {
    return [
      {
        kind: "file-consent",
        detail: { offer: answer.context.offer, upload: answer.action === "accept" ? answer.uploadInfo : undefined },
      },
    ];
  }
  return [{ kind: "invoke", detail: { name, value } }];
}

/** Teams sends the comment as JSON inside a string. */
function commentIn(given: unknown): string | undefined {
  let form = given;
  try {
    form = JSON.parse(String(given));
  } catch {}
  const text = typeof form === "string" ? form : (form as { feedbackText?: unknown } | undefined)?.feedbackText;
  return (typeof text === "string" && text) || undefined;
}

export async function answerInvoke(
  receiver: Receiver,
  incoming: Incoming | undefined,
): Promise<{ status: number; body?: unknown }> {
  if (!incoming || incoming.kind === "feedback") {
    // Any other answer shows an error to someone who was only being helpful.
    const stored =
      incoming && receiver.receive(incoming).catch((err) => receiver.log.warn({ err }, "feedback dropped"));
    await within(DEADLINE_MS, Promise.resolve<unknown>(stored), () => undefined);
    return { status: 200, body: {} };
  }
  const { reply, problem } = await within(DEADLINE_MS, receiver.receive(incoming), () => ({
    problem: "late" as const,
  }));
  if (!incoming.kind.startsWith("dialog"))
    return problem ? { status: problem === "late" ? 504 : 500 } : { status: 200, body: reply };
  const t = wordsFor(incoming.conversation);
  const trouble = {
    late: t("That is taking too long. Please check the chat, and try again."),
    failed: t("Something went wrong. Please try again."),
  };
  return { status: 200, body: taskOf(problem ? { message: trouble[problem] } : (reply as DialogReply)) };
}

function taskOf(reply: DialogReply) {
  if (!reply) return undefined;
  if ("message" in reply) return { task: { type: "message", value: reply.message } };
  const card = { contentType: "application/vnd.microsoft.card.adaptive", content: reply.card };
  return { task: { type: "continue", value: { title: reply.title, width: "medium", height: "medium", card } } };
}
