import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { startPostgres } from "../../support/postgres.ts";
import { bundleFixture, createRig, type Rig } from "../rig/index.ts";
import { check, decisionOf, wasTurnedAway } from "./check.ts";
import { Fleet } from "./fleet.ts";
import { spoilNetwork } from "./network.ts";
import { type Observation, observe } from "./observation.ts";
import { People, REDELIVERIES } from "./people.ts";
import { planOf } from "./plan.ts";
import { randomFor } from "./random.ts";
import { Tally } from "./tally.ts";

export type FaultRun = {
  database: "sqlite" | "postgres";
  approvals: number;
  /** Stops asking after this long, even if that makes fewer approvals. */
  minutes?: number;
  seed: number;
  redelivery: keyof typeof REDELIVERIES;
};

const MOST_AT_ONCE = 400;
/** Even the shortest run lasts long enough for several harms. */
const SHORTEST_MS = 20_000;
/** For takeovers and for the back-off of the last failed sends. */
const SETTLING_MS = 180_000;

/** Plays requests until `approvals` of them have been answered, and returns what happened and what went wrong. */
export async function runFaults({ database, approvals, minutes, seed, redelivery }: FaultRun) {
  const bundles = await bundleFixture();
  const postgres = database === "postgres" ? await startPostgres() : undefined;
  const rig = await createRig(bundles, postgres?.url);
  const tally = new Tally();
  const network = await spoilNetwork(rig, seed, tally);
  const fleet = new Fleet(rig, tally, postgres);
  const failed = new AbortController();
  const deadline = AbortSignal.any([failed.signal, AbortSignal.timeout(300_000 + approvals * 200)]);
  const people = new People(rig.chats, fleet, tally, randomFor(seed, "routing"), REDELIVERIES[redelivery], deadline);
  try {
    const urls = network.lossyDatabaseUrl
      ? [rig.databaseUrl, rig.databaseUrl, network.lossyDatabaseUrl]
      : [rig.databaseUrl];
    await Promise.all(urls.map((url) => fleet.add({ DATABASE_URL: url, VERSION: "1" })));

    const progress = { share: 0 };
    const played = playAll(people, fleet, { approvals, minutes, seed }, progress, deadline).finally(() => {
      progress.share = 1;
    });
    const tormented = fleet.torment(randomFor(seed, "harm"), () => progress.share);
    for (const part of [played, tormented]) part.catch((error) => failed.abort(error));
    await Promise.allSettled([played, tormented]);
    deadline.throwIfAborted();
    network.mend();
    await settle(rig, people);
    await fleet.stop();

    const seen = await observe(rig, people.jobs);
    for (const one of seen) count(tally, one);
    const violations = seen.flatMap(check);
    const samples = [...Map.groupBy(violations, ({ kind }) => kind).values()].flatMap((alike) => alike.slice(0, 2));
    const evidence = seen.filter(({ job }) => samples.some((violation) => violation.job === job));
    return { counts: tally.counts, violations, evidence, badExits: fleet.badExits };
  } finally {
    await rig.close();
    network.close();
    await postgres?.stop();
    bundles.remove();
  }
}

async function playAll(
  people: People,
  fleet: Fleet,
  { approvals, minutes = Number.POSITIVE_INFINITY, seed }: Pick<FaultRun, "approvals" | "minutes" | "seed">,
  progress: { share: number },
  deadline: AbortSignal,
): Promise<void> {
  setMaxListeners(0, deadline);
  const startedAt = Date.now();
  let [begun, jobs] = [0, 0];
  async function player() {
    for (;;) {
      const share = Math.max(begun++ / approvals, (Date.now() - startedAt) / (minutes * 60_000));
      if (share >= 1) return;
      await sleep(Math.max(0, startedAt + share * SHORTEST_MS - Date.now()));
      // However slowly the instances start, half of the requests meet the new version.
      while (share > 0.5 && !fleet.isDeploying) await sleep(100, undefined, { signal: deadline });
      progress.share = Math.max(progress.share, share);
      // Told that the bot was interrupted, a person asks again.
      for (;;) {
        const job = `job${++jobs}`;
        if (await people.play(job, randomFor(seed, job))) break;
      }
    }
  }
  let isOver = false;
  const played = Promise.all(Array.from({ length: MOST_AT_ONCE }, player)).then(() => people.eventsSent());
  async function canceller() {
    for (; !isOver; await sleep(1000)) await people.release("is cancelled");
  }
  await Promise.all([
    canceller(),
    played.finally(() => {
      isOver = true;
    }),
  ]);
}

/** Waits for the bot to catch up. It can learn of a card's copy only from a click, so each unclicked one gets one. */
async function settle(rig: Rig, people: People): Promise<void> {
  for (const until = Date.now() + SETTLING_MS; Date.now() < until; await sleep(1000)) {
    await people.release("is cancelled");
    await people.release("outlasts the deploy");
    const unsettled = (await observe(rig, people.jobs)).filter((seen) => check(seen).length > 0);
    if (unsettled.length === 0) return;
    for (const seen of unsettled) {
      // A click must not make up for one that the bot has lost.
      if (decisionOf(seen) || seen.clicks.every(({ acknowledgedAt }) => !Number.isFinite(acknowledgedAt)))
        await people.clickLeftovers(seen.job);
    }
  }
}

function count(tally: Tally, seen: Observation): void {
  const decision = decisionOf(seen);
  const began = (work: string) => seen.ledger.filter((one) => one.work === work && one.phase === "began").length;
  if (began("grant") > 0) tally.add(`grants whose run ended as ${seen.status}`);
  if (decision?.heard) {
    tally.add(decision.heard === "nothing" ? "waits that timed out" : "waits that got their event");
    tally.add(`grants held to the end on version ${began("file") > 0 ? 2 : 1}`);
    tally.add(
      "runs that the deploy broke",
      Number(planOf(seen.job).end === "outlasts the deploy" && seen.status === "failed"),
    );
  }
  tally.add("late results kept", Number(seen.texts.some((text) => text.includes("did finish after all"))));
  tally.add("clean-ups retried after an error", Number(seen.audit.some(({ event }) => event === "exit-failed")));
  tally.add("clean-ups that ran more than once", Number(began("revoke") > 1));
  tally.add("approvals decided", Number(Boolean(decision)));
  tally.add("handlers cut short", Number(wasTurnedAway(seen)));
  tally.add("steps cut short", Number(decision?.isFinished === false));
  tally.add("idempotent steps repeated", Number(began("announce") > 1 || began("file") > 1));
  tally.add("cards posted more than once", Number(seen.cards.length > (planOf(seen.job).askIn ? 2 : 1)));
}
