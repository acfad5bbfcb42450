import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { StepFailedError, StepInterruptedError } from "#kit";
import { ana, botOf, gate, operator, start } from "../../../test/support/teams.tsx";
import { question, running } from "./test-support.tsx";

describe("steps", () => {
  test("a finished step never runs again, and gives the same JSON on every pass", async () => {
    const work = vi.fn(() => ({ at: new Date(0) }));
    const { teams, chat } = await running(async ({ thread, step }) => {
      const result = await step("work", work);
      result.at += "!";
      await question(thread, "one");
      await question(thread, "two");
      await thread.post(result.at);
    });

    for (const _ of [1, 2]) {
      await teams.restart();
      await chat.lastCard.click("Approve");
    }

    expect(work).toHaveBeenCalledOnce();
    expect(chat.lastMessage.text).toBe("1970-01-01T00:00:00.000Z!");
  });

  test("a step that throws does so once, with the same error on replay", async () => {
    const work = vi.fn(() => Promise.reject(new RangeError("no room")));
    const { chat } = await running(async ({ thread, step }) => {
      const error = await step("work", work).catch((error) => error);
      await question(thread);
      await thread.post(`${error instanceof StepFailedError} ${error.message}`);
    });

    await chat.lastCard.click("Approve");

    expect(work).toHaveBeenCalledOnce();
    expect(chat.lastMessage.text).toBe("true no room");
  });

  async function crashedIn(options, onError = (error): string | Promise<string> => Promise.reject(error)) {
    const stuck = gate();
    const keys: string[] = [];
    const work = ({ idempotencyKey }) => (keys.push(idempotencyKey) === 1 ? stuck.pass().then(() => "late") : "done");
    const teams = await start(
      botOf(async ({ thread, step }) => thread.post(await step("pay", work, options).catch(onError))),
      { allowFailures: true },
    );
    const chat = teams.personalChat(ana);
    await teams.post(chat.activity({ text: "go" }));
    await stuck.reached;
    await teams.crash();
    return { teams, chat, keys };
  }

  test("one cut short is not run again: the flow gets a distinct error, and people are told", async () => {
    const { chat, keys } = await crashedIn({}, (error) => String(error instanceof StepInterruptedError));

    expect(keys).toHaveLength(1);
    expect(chat.texts).toEqual([expect.stringMatching(/interrupted during “pay”.*needs checking/), "true"]);
  });

  test("an idempotent one is run again with the same key", async () => {
    const { chat, keys } = await crashedIn({ idempotent: true });

    expect(keys).toEqual([keys[0], keys[0]]);
    expect(chat.texts).toEqual(["done"]);
  });

  test.each([
    [["--retry"], 2, "done"],
    [["--done", "--result", '"by hand"'], 1, "by hand"],
  ])("an operator resolves an interrupted step with %j", async (flags, runs, text) => {
    const { teams, chat, keys } = await crashedIn({});
    const [run] = (await operator(teams, "runs")).rows();
    expect(run).toMatchObject({ status: "failed", step: "pay" });

    expect((await operator(teams, "resolve", run.id, ...flags)).code).toBe(0);
    await teams.advance("1s");

    expect([keys.length, chat.lastMessage.text]).toEqual([runs, text]);
    expect((await operator(teams, "resolve", run.id, ...flags)).stderr).toContain("this one is completed");
  });

  test.each([
    ["a name used twice", async ({ step }) => [await step("a", () => 1), await step("a", () => 2)], "used twice"],
    ["a result that is not JSON", ({ step }) => step("a", () => 1n), "BigInt"],
  ])("%s fails visibly", async (_, run, reason) => {
    const { teams, chat } = await running(run, { allowFailures: true });

    expect(chat.texts).toEqual([expect.stringMatching(/^The “test” flow has stopped.*Reference: \w+$/)]);
    expect((await operator(teams, "runs")).rows()[0].error).toContain(reason);
  });
});

describe.each(["the testing kit", "a deployed bot"])("in %s", (host) => {
  const inner = { question: ({ thread }) => question(thread, "inner"), step: ({ step }, work) => step("inner", work) };
  const ways = {
    "at the start of a step": (step, call) => step("outer", call),
    "after an await in a step": (step, call) => step("outer", () => sleep(1).then(call)),
    "straight after another step's result": (step, call) => {
      const first = step("first", () => 1);
      return step("outer", () => first.then(call));
    },
    "after a post in a step": (step, call, thread) => step("outer", () => thread.post("Working").then(call)),
  };

  async function runningIn(run) {
    const bot = botOf(run);
    const teams = await start(host === "the testing kit" ? bot : botOf(run), { allowFailures: true });
    // A restart with another bot stands for a deployment, and ends the testing kit's stricter checks.
    await teams.restart(bot);
    const chat = teams.personalChat(ana);
    await chat.say("go");
    return { teams, chat };
  }

  test.each(Object.keys(inner).flatMap((kind) => Object.keys(ways).map((way) => [kind, way])))(
    "a %s %s is refused before anyone is asked to approve",
    async (kind, way) => {
      const work = vi.fn();
      const { teams, chat } = await runningIn(async (flow) => {
        await ways[way](flow.step, () => inner[kind](flow, work), flow.thread);
        await question(flow.thread);
      });

      expect(chat.texts.filter((text) => text !== "Working")).toEqual([expect.stringContaining("flow has stopped")]);
      expect(work).not.toHaveBeenCalled();
      expect((await operator(teams, "runs")).rows()[0].error).toMatch(/"inner".*"outer".*A step cannot wait/);
    },
  );

  test("a branch that awaits a timer while a step runs beside it is not taken for a nested one", async () => {
    const [slow, work] = [gate(), vi.fn()];
    const { chat } = await runningIn(async ({ step, thread }) => {
      await Promise.all([step("slow", slow.pass), sleep(30).then(() => step("beside", work).finally(slow.open))]);
      await thread.post("done");
    });

    expect([work.mock.calls.length, chat.texts]).toEqual([1, ["done"]]);
  });

  test("a branch goes on with steps, posts and questions while a step runs beside it", async () => {
    const slow = gate();
    const { chat } = await runningIn(async ({ step, thread }) => {
      const branch = async () => {
        await step("first", () => sleep(1));
        await thread.post("Half way");
        const asking = question(thread);
        await step("second", () => slow.open());
        return (await asking).value;
      };
      const [, value] = await Promise.all([step("slow", () => slow.pass()), branch()]);
      await thread.post(value);
    });

    await chat.lastCard.click("Approve");

    expect(chat.texts).toEqual(["Half way", expect.any(String), "yes"]);
  });
});
