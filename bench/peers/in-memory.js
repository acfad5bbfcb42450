// The sample bot's conversation for SDKs that have no approvals of their own: a Map, and no checks.
import { outcome, requestCard, settledCard } from "./messages.js";

const requests = new Map();

export async function converse(activity, post, update) {
  const [command, ...words] = (activity.text ?? "").split(" ");
  if (command === "ping") return post({ type: "message", text: "pong" });
  if (command === "approve") {
    const ckActionId = crypto.randomUUID();
    requests.set(ckActionId, words.join(" "));
    return post(requestCard(words.join(" "), ckActionId));
  }
  const what = requests.get(activity.value?.ckActionId);
  if (!requests.delete(activity.value?.ckActionId)) return;
  await update({ ...settledCard(what, activity.from.name, activity.value.value), id: activity.replyToId });
  await post(outcome(what));
}
