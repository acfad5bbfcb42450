import { expect, test, vi } from "vitest";
import { user } from "#kit/testing";
import { ana, ben, botOf, start, YesNo } from "../../../test/support/teams.tsx";
import { Tasks } from "../kernel/tasks.ts";
import { DeliveryError } from "../kernel/transport.ts";
import * as throttles from "../store/throttles.ts";
import { Throttle } from "./throttle.ts";

const crowd = Array.from({ length: 30 }, (_, index) => user(`Person ${index}`));
const patiently = { timeout: 20_000, interval: 20 };

async function crowded() {
  const bot = botOf(async ({ thread, input }) => {
    if (input === "news") await Promise.all(crowd.map((who) => thread.to(who).post("news")));
    else if (input === "poll")
      await Promise.all(crowd.map((who) => thread.to(who).awaitChoice(<YesNo text="poll" />, { name: who.name })));
    else if (input === "ping") await thread.post("pong");
    else await thread.awaitChoice(<YesNo text="hotfix" />, { name: "q" });
  });
  const teams = await start(bot);
  const { db } = teams.app.runtime.kernel;
  const tenant = teams.personalChat(ana).activity({}).conversation.tenantId;
  return { teams, db, tenant, throttle: () => db.read((tx) => throttles.find(tx, { tenant })) };
}

test("a few refused conversations slow nobody else, and many slow the tenant until it is quiet", async () => {
  const { teams, throttle } = await crowded();
  let refusals = 4;
  teams.connector.fault = () => refusals-- > 0 && { status: 429 };
  await teams.personalChat(ana).say("news");
  expect(await throttle()).toBeUndefined();
  await teams.advance("1s");

  refusals = 10;
  await teams.personalChat(ana).say("news");
  expect(await throttle()).toBeDefined();
  await vi.waitUntil(() => teams.connector.messages.size === 60, patiently);

  await teams.advance("1m");
  await teams.personalChat(ana).say("news");
  expect(teams.connector.messages.size).toBe(90);
});

test("under a throttle a new request ranks first, then a reply, then a request to a group, and a restart loses none", async () => {
  const { teams, db, tenant } = await crowded();
  const spendUntil = (spent_until: number) =>
    db.transaction(async (tx) => {
      await throttles.lock(tx, tenant);
      await throttles.save(tx, { tenant, per_minute: 60, spent_until, slowed_at: 0, ends_at: teams.now() + 3_600_000 });
    });
  await spendUntil(teams.now() + 3_600_000);
  for (const text of ["news", "poll", "ping"]) await teams.personalChat(ana).say(text);
  await teams.personalChat(ben).say("ask");
  expect(teams.connector.calls).toEqual([]);

  const waiting = await db.read((tx) =>
    tx.rows({ sql: "select cast(priority as text) as priority from send_queues order by 1" }, []),
  );
  // The first ten of a group count as single requests.
  expect(waiting.map((row) => (row as { priority: string }).priority).join("")).toBe(
    `${"0".repeat(11)}1${"2".repeat(20)}`,
  );

  // A new process takes over what the old one left waiting.
  await spendUntil(0);
  await teams.restart();
  await vi.waitUntil(() => teams.connector.calls.length > 0, patiently);
  await teams.advance("1h");
  expect(teams.connector.messages.size).toBe(65);
});

test.each([8, 100])("two instances together find a limit of %i calls a second", async (limit) => {
  const { teams, db, tenant } = await crowded();
  const { kernel } = teams.app.runtime;
  let now = teams.now() + 3_600_000;
  const rows = Array.from(
    { length: 100 },
    (_, index) => `('c${index}', ${now}, 0, '${tenant}', ${index === 99 ? 0 : 3})`,
  );
  await db.transaction((tx) =>
    tx.script(`insert into send_queues (id, due_at, paused_until, throttled_in, priority) values ${rows.join()}`),
  );
  const tasks = new Tasks(kernel.log);
  const turns: string[] = [];
  const instance = () => new Throttle({ ...kernel, now: () => now }, tasks, (id) => turns.push(id));
  const [one, other] = [instance(), instance()];
  await one.slowDown(tenant, { wasPaced: false });

  const seconds: number[] = [];
  for (let round = 0; round < 150; round++) {
    now += 200;
    // A throttle that has been stopped holds one round.
    for (const throttle of [instance(), instance()]) {
      throttle.stop();
      throttle.pace(tenant);
    }
    await tasks.idle();
    expect(round > 0 || turns.includes("c99")).toBe(true);
    const second = Math.floor(round / 5);
    const observer = round % 2 ? one : other;
    for (const id of turns.splice(0)) {
      seconds[second] = (seconds[second] ?? 0) + 1;
      if (observer.observe(tenant, `${id}/${round}`, seconds[second] > limit))
        await observer.slowDown(tenant, { wasPaced: true });
    }
    await db.transaction((tx) => tx.script("update send_queues set owner = null"));
  }

  const lately = seconds.slice(-10);
  const delivered = lately.reduce((sum, calls) => sum + Math.min(calls, limit), 0);
  expect(delivered).toBeGreaterThan(10 * limit * 0.75);
  expect(lately.reduce((sum, calls) => sum + calls)).toBeLessThan(delivered * 1.5);
});

test("calls that are still waiting for a connection when a throttle begins are not made", async () => {
  const { teams, tenant } = await crowded();
  const { kernel } = teams.app.runtime;
  const throttle = new Throttle(kernel, new Tasks(kernel.log), () => {});
  const burst = (error?: DeliveryError) =>
    Promise.all(
      Array.from({ length: 500 }, (_, index) => {
        const to = { id: `c${index}`, type: "personal", channel: "msteams", tenantId: tenant, route: {} } as const;
        return throttle.call(to, { wasPaced: false }, async () => ({ error }));
      }),
    ).then((results) => results.filter(Boolean).length);

  expect(await burst(new DeliveryError(429))).toBeLessThan(110);
  expect(await burst()).toBe(500);
});
