// What the sample bot says, for the peers that write their own cards.
function cardMessage(texts, actions = []) {
  const body = texts.map((text) => ({ type: "TextBlock", wrap: true, text }));
  const content = { type: "AdaptiveCard", version: "1.5", body, actions };
  return { type: "message", attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }] };
}

export function requestCard(what, ckActionId) {
  const buttons = ["Approve", "Reject"].map((title) => ({
    type: "Action.Submit",
    title,
    data: { ckActionId, value: title },
  }));
  return cardMessage(["Approval request", what], buttons);
}

export const settledCard = (what, name, choice) => cardMessage([what, `${name} chose ${choice}`]);

export const outcome = (what) => ({ type: "message", text: `Approved: ${what}` });
