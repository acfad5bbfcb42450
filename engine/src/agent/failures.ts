import { because } from "../languages/index.ts";

// Why a run of the agent failed, in words that are fit for the chat. What the provider wrote goes only to the log.

/** Each cause is known by OpenAI's code for it. Other providers, and remote agents, pass on only a message. */
const CAUSES = {
  context_length_exceeded: {
    sign: /context_length_exceeded|exceed_context_size|maximum context length|context window|prompt is too long|input token count.*exceeds/i,
    notice: because("That is more than the model can read at once, so the agent has left it out. Try a smaller part."),
  },
  content_filter: {
    sign: /content_filter|content_policy_violation|content management policy/i,
    notice: because("The model's content filter stopped this, so the agent has left it out. Try other words."),
  },
  insufficient_quota: {
    sign: /insufficient_quota|exceeded your current quota|credit balance is too low/i,
    notice: because("The model's quota is used up. Whoever runs this bot needs to raise it."),
  },
  rate_limit_exceeded: {
    sign: /rate_limit_exceeded/,
    notice: because("The model is over its rate limit. Try again in a minute."),
  },
  invalid_api_key: {
    sign: /invalid_api_key|incorrect api key/i,
    notice: because(
      "The model refused the key or identity that it was given. Whoever runs this bot needs to check it.",
    ),
  },
  model_not_found: {
    sign: /model_not_found|DeploymentNotFound/,
    notice: because("The model was not found. Whoever runs this bot needs to check its name and address."),
  },
  sign_in_failed: {
    sign: /sign_in_failed/,
    notice: because(
      "I could not sign in to Azure to use the model. Whoever runs this bot needs to check its identity.",
    ),
  },
  model_unreachable: { sign: /model_unreachable/, notice: because("I could not reach the model.") },
  model_failed: { sign: /model_failed/, notice: because("The model's service has a fault. Try again later.") },
  output_limit: { sign: /output_limit/, notice: because("The model reached the limit of what it may write.") },
  // Microsoft Agent Framework reports a cancelled approval as an error.
  resume_cancelled: {
    sign: /APPROVAL_RESUME_CANCELLED/,
    notice: because("The agent's question was not approved, so it has stopped."),
  },
};

export type Cause = keyof typeof CAUSES;

export const causeOf = (error: string): Cause | undefined =>
  (Object.keys(CAUSES) as Cause[]).find((cause) => CAUSES[cause].sign.test(error));

export const noticeOf = (cause: Cause): string => CAUSES[cause].notice;

export function causeOfStatus(status: number): Cause | undefined {
  if (status === 401 || status === 403) return "invalid_api_key";
  if (status === 402) return "insufficient_quota";
  if (status === 404) return "model_not_found";
  if (status === 413) return "context_length_exceeded";
  if (status === 429) return "rate_limit_exceeded";
  return status >= 500 ? "model_failed" : undefined;
}
