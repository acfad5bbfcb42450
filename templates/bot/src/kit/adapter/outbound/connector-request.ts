import { Agent, type Dispatcher } from "undici";

export type Answer = { status: number; retryAfter: string | undefined; text: string };
type Request = { method: string; headers: Record<string, string>; body: string | undefined };

const TIMEOUT_MS = 20_000;
/** A burst waits its turn: opening a connection for each call would delay acknowledgements, and use up ports. */
const MOST_CONNECTIONS = 100;

// It never retries or follows a redirect, so the token cannot be led elsewhere.
const agent = new Agent({
  connections: MOST_CONNECTIONS,
  headersTimeout: TIMEOUT_MS,
  bodyTimeout: TIMEOUT_MS,
  maxResponseSize: 1024 * 1024,
});

/** One request to the connector, through undici's lowest layer, which takes a fraction of node:http's CPU. */
export function send({ origin, pathname }: URL, { method, headers, body }: Request): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const answer: Answer = { status: 0, retryAfter: undefined, text: "" };
    const handler: Dispatcher.DispatchHandler = {
      onRequestStart() {},
      onResponseStart(_, status, received) {
        answer.status = status;
        answer.retryAfter = received["retry-after"]?.toString();
      },
      onResponseData: (_, chunk) => void chunks.push(chunk),
      onResponseEnd() {
        answer.text = Buffer.concat(chunks).toString();
        resolve(answer);
      },
      onResponseError: (_, error) => reject(error),
    };
    agent.dispatch({ origin, path: pathname, method, headers, body }, handler);
  });
}
