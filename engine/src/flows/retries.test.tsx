import { describe, expect, test, vi } from "vitest";
import { ana, botOf, gate, operator, start } from "../../../test/support/teams.tsx";
import { deployed, question, resolve, running, runsOf, trailOf } from "./test-support.tsx";

describe("retries", () => {
  test("wait longer each time, across a restart, with one key", async () => {
    const work = vi.fn((_) => Promise.reject(new Error("503")));
    const { teams, chat } = await running(({ step, thread }) =>
      step("grant", work, { idempotent: true, retries: 2, backoff: "1m" }).catch(({ message }) => thread.post(message)),
    );
    const counts: number[] = [];
    for (const time of ["50s", "20s", "100s", "20s", "1d"] as const) {
      await teams.restart();
      await teams.advance(time);
      counts.push(work.mock.calls.length);
    }

    expect([counts, chat.texts]).toEqual([[1, 2, 2, 3, 3], ["503"]]);
    expect(new Set(work.mock.calls.map(([context]) => context.idempotencyKey)).size).toBe(1);
  });

  test("are refused for a step that is not idempotent, before it runs", async () => {
    const work = vi.fn(() => 1);
    const { teams } = await running(({ step }) => step("pay", work, { retries: 1 }), { allowFailures: true });

    expect([work.mock.calls, (await runsOf(teams))[0].error]).toEqual([
      [],
      expect.stringContaining("must be `idempotent`"),
    ]);
  });
});

describe("a time-out", () => {
  test("aborts an idempotent step, which is tried again", async () => {
    const signals: AbortSignal[] = [];
    const work = ({ signal }) => (signals.push(signal) === 1 ? new Promise<string>(() => {}) : "done");
    const { teams, chat } = await running(async ({ step, thread }) =>
      thread.post(await step("grant", work, { idempotent: true, retries: 1, timeout: "0.02s" })),
    );
    await teams.advance("2s");

    expect([signals.map(({ aborted }) => aborted), chat.texts]).toEqual([[true, false], ["done"]]);
  });

  test("leaves any other step's outcome unknown, and a result that comes after all is kept", async () => {
    const slow = gate();
    const work = vi.fn(() => slow.pass().then(() => "paid"));
    const { teams, chat, go } = await deployed(async ({ step, thread }) =>
      thread.post(await step("pay", work, { timeout: "1h" })),
    );
    await go();
    await slow.reached;
    await teams.advance("1h");
    expect(chat.texts).toEqual([expect.stringContaining("may or may not"), expect.stringContaining("has stopped")]);

    slow.open();

    await expect.poll(() => chat.texts.slice(2)).toEqual([expect.stringContaining("did finish after all"), "paid"]);
    expect(work).toHaveBeenCalledOnce();
  });

  test("of a grant that lands after its exit has the exit run again", async () => {
    const [slow, log] = [gate(), [] as string[]];
    const { teams, go } = await deployed(async ({ step, onExit }) => {
      onExit("revoke", () => log.push("revoke"));
      await step("grant", () => slow.pass().then(() => log.push("grant")), { idempotent: true, timeout: "1m" });
    });
    await go();
    await slow.reached;
    await teams.advance("1m");

    slow.open();

    await expect.poll(() => log).toEqual(["revoke", "grant", "revoke"]);
  });
});

test("hung steps are reported, and keep out neither decisions, expiries nor new messages", async () => {
  const hung = gate();
  const bot = botOf(async ({ input, step, thread }) =>
    input === "hang"
      ? step("call", hung.pass)
      : thread.post((await question(thread, "q", { expiresIn: input })).status),
  );
  const teams = await start(bot, { env: { MAX_CONCURRENT: "4" } });
  const [chat, other] = [teams.groupChat(ana), teams.groupChat(ana)];
  await chat.say("10m");
  await chat.say("1d");
  const hang = async () => (await teams.post(other.activity({ text: "hang" }))).status;
  await expect.poll(hang, { interval: 20 }).toBe(503);

  expect((await teams.post(chat.activity(chat.lastCard.clickOn("Approve")))).status).toBe(200);
  await expect.poll(() => chat.lastMessage.text).toBe("answered");
  vi.spyOn(teams, "settle").mockResolvedValue();
  await teams.advance("16m");

  await expect.poll(() => chat.lastMessage.text).toBe("expired");
  await expect.poll(() => other.lastMessage.text).toContain("may be stuck");
  for (const _ of [1, 2, 3, 4, 5]) await teams.app.runtime.catchUp();
  await expect.poll(hang).toBe(200);
  hung.open();
});

describe("a result that cannot be stored", () => {
  class Reply {
    url = "";
    get ok() {
      return true;
    }
  }
  const circle: Record<string, unknown> = {};
  circle.self = circle;

  test.each([
    ["Response", new Response("{}")],
    ["BigInt", { id: 1n }],
    ["Map", [new Map([[1, 2]])]],
    ["Reply", new Reply()],
    ["NaN", { total: Number.NaN }],
    ["circular", circle],
  ])("%s holds the run with the step done", async (kind, value: unknown) => {
    const pay = vi.fn(() => value);
    const { teams, chat } = await deployed(async ({ step, thread }) =>
      thread.post(String(await step("pay", pay).catch(() => "caught"))),
    );
    await chat.say("go");
    expect(await runsOf(teams)).toMatchObject([{ status: "held", step: "pay", error: expect.stringContaining(kind) }]);

    expect((await resolve(teams, "--retry")).stderr).toContain("cannot be repeated");
    await resolve(teams, "--done", "--result", "9000");

    expect([pay.mock.calls.length, chat.lastMessage.text]).toEqual([1, "9000"]);
    expect((await trailOf(teams)).at(-1)).toMatchObject({
      personName: expect.stringContaining("@"),
      detail: { result: 9000 },
    });
  });

  test("is a type error, unlike plain data", async () => {
    const { teams } = await running(async ({ step, input }) => {
      await step("plain", async () => ({
        at: new Date(0),
        list: [{ id: 1, note: undefined }],
        url: new URL("https://a.example"),
      }));
      if (input === "go") return;
      // @ts-expect-error
      await step("response", () => fetch("https://a.example"));
      // @ts-expect-error
      await step("deep", () => ({ rows: [{ id: 1n }] }));
      // @ts-expect-error
      await step("map", () => new Map<string, number>());
    });

    expect((await operator(teams, "runs")).rows()).toEqual([]);
  });
});

test("the trail says what came of each step after an answer, and outlives the run", async () => {
  const { teams, chat } = await running(async ({ step, thread }) => {
    await step("look up", () => 1);
    await question(thread);
    await step("pay", () => 1);
    await step("file", () => Promise.reject(new Error("full"))).catch(() => {});
  });
  await chat.lastCard.click("Approve");
  await teams.advance("31d");

  expect(await runsOf(teams)).toEqual([]);
  expect((await trailOf(teams)).slice(2)).toMatchObject([
    { event: "step-completed", detail: { step: "pay" } },
    { event: "step-failed", detail: { step: "file" } },
  ]);
});
