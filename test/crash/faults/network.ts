import type { Fault } from "#engine/testing/connector.ts";
import type { Rig } from "../rig/index.ts";
import { isCommit, startProxy } from "../rig/proxy.ts";
import { randomFor } from "./random.ts";
import type { Tally } from "./tally.ts";

const FAULTS: Fault[] = [
  { status: 412 },
  { status: 429, headers: { "retry-after": "1" } },
  { status: 500 },
  { status: 502 },
  { status: 503 },
  { status: 504 },
  { status: 502, arrives: true },
  { status: 504, arrives: true, delayMs: 500 },
  { delayMs: 1500 },
];

/** Makes the connector and the way to PostgreSQL unreliable, until `mend` is called. */
export async function spoilNetwork({ chats, databaseUrl }: Rig, seed: number, tally: Tally) {
  const random = randomFor(seed, "network");
  let isSpoilt = true;
  const strikes = (what: string, probability: number) => {
    const does = isSpoilt && random.chance(probability);
    if (does) tally.add(what);
    return does;
  };
  chats.fault = () => strikes("connector errors and delays", 0.06) && random.pick(FAULTS);
  const connector = await startProxy(chats.serviceUrl, () => () => strikes("dropped connector answers", 0.01));
  chats.serviceUrl = connector.url;
  const database = databaseUrl.startsWith("postgres")
    ? await startProxy(databaseUrl, () => (sent) => isCommit(sent) && strikes("lost commit answers", 0.02))
    : undefined;
  return {
    lossyDatabaseUrl: database?.url,
    mend() {
      isSpoilt = false;
    },
    close() {
      connector.close();
      database?.close();
    },
  };
}
