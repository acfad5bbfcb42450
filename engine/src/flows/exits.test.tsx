import { describe, expect, test, vi } from "vitest";
import { defineBot } from "#kit";
import { botOf, gate, operator } from "../../../test/support/teams.tsx";
import { deployed, question, resolve, running, runsOf, trailOf } from "./test-support.tsx";

const access =
  (log, { before = async (_) => {}, during = (flow) => question(flow.thread, "hold"), revoke = () => {} } = {}) =>
  async (flow) => {
    await before(flow);
    const user = await flow.step("look up", () => "ana");
    flow.onExit("revoke", async () => {
      await revoke();
      log.push(`revoke ${user}`);
    });
    await flow.step("grant", () => log.push(`grant ${user}`));
    await during(flow);
  };

describe("an exit runs once", () => {
  const endings = {
    "on completion": ({ chat }) => chat.lastCard.click("Approve"),
    "on expiry": ({ teams }) => teams.advance("7d"),
    "on an uninstall": ({ chat }) => chat.uninstall(),
    "when an operator cancels": async ({ teams }) => operator(teams, "cancel", (await runsOf(teams))[0].id),
    "when code cancels": async ({ teams, chat }) =>
      (await teams.app.thread(chat.id)).cancel((await runsOf(teams))[0].id),
    "after a deploy that puts a step ahead of it": async ({ teams, chat, log }) => {
      await teams.restart(botOf(access(log, { before: ({ step }) => step("ticket", () => log.push("ticket")) })));
      await chat.lastCard.click("Approve");
    },
    "after a deploy that puts a step behind it": async ({ teams, chat, log }) => {
      await teams.restart(botOf(access(log, { during: ({ step }) => step("ticket", () => log.push("ticket")) })));
      await chat.lastCard.click("Approve");
    },
  };

  test.each(Object.keys(endings))("%s", async (ending) => {
    const log: string[] = [];
    const { teams, chat } = await running(access(log), { allowFailures: ending.includes("deploy") });
    await teams.restart();
    expect(log).toEqual(["grant ana"]);

    await endings[ending]({ teams, chat, log });
    await teams.advance("1d");

    expect(log).toEqual(["grant ana", "revoke ana"]);
    expect((await runsOf(teams))[0].finished).not.toBeNull();
  });

  test("on a failure, and again after the run has been taken up", async () => {
    const log: string[] = [];
    const use = vi.fn().mockRejectedValueOnce(new Error("503"));
    const { teams, chat } = await deployed(access(log, { during: ({ step }) => step("use", use) }));
    await chat.say("go");
    expect(log).toEqual(["grant ana", "revoke ana"]);

    await resolve(teams, "--retry");

    expect(log).toEqual(["grant ana", "revoke ana", "revoke ana"]);
  });

  test("only after the step that was under way when the run was cancelled, whose result it can use", async () => {
    const [log, granting] = [[] as string[], gate()];
    const { teams, chat, go } = await deployed(async ({ step, onExit }) => {
      let ticket = "";
      onExit("revoke", () => log.push(`revoke ${ticket}`));
      ticket = await step("grant", () => granting.pass().then(() => "T1"));
      await step("use", () => log.push("use"));
    });
    await go();
    await granting.reached;

    await (await teams.app.thread(chat.id)).cancel((await runsOf(teams))[0].id);
    await teams.app.runtime.catchUp();
    expect(log).toEqual([]);
    granting.open();
    await teams.settle();

    expect(log).toEqual(["revoke T1"]);
  });
});

test("exits run last first, and one that fails holds up no other and is retried until it succeeds", async () => {
  const log: string[] = [];
  let isDown = true;
  const { teams, chat } = await deployed(async ({ onExit }) => {
    onExit("first", () => log.push("first"));
    onExit("flaky", () => (isDown ? Promise.reject(new Error("503")) : log.push("flaky")));
    onExit("last", () => log.push("last"));
  });
  await chat.say("go");
  await teams.restart();
  await teams.advance("1d");
  expect([log, chat.texts]).toEqual([
    ["last", "first"],
    Array(2).fill(expect.stringContaining("“flaky” of the “test” flow has failed")),
  ]);
  expect((await operator(teams, "runs")).rows()).toMatchObject([{ status: "completed", finished: null }]);

  isDown = false;
  await teams.advance("1h");

  expect([log.at(-1), chat.lastMessage.text]).toEqual(["flaky", expect.stringContaining("has now succeeded")]);
  expect((await operator(teams, "runs")).rows()).toEqual([]);
});

test("an exit that a crash cuts short is run again", async () => {
  const [log, stuck] = [[], gate()];
  const { teams, go } = await deployed(
    access(log, { during: async () => {}, revoke: vi.fn().mockImplementationOnce(stuck.pass) }),
  );
  await go();
  await stuck.reached;

  await teams.crash();

  expect(log).toEqual(["grant ana", "revoke ana"]);
});

describe("an exit whose code is gone", () => {
  async function orphaned() {
    const log: string[] = [];
    const { teams, chat } = await deployed(access(log));
    await chat.say("go");
    await teams.restart(defineBot());
    await operator(teams, "cancel", (await runsOf(teams))[0].id);
    await teams.advance("1m");
    return { teams, chat, log };
  }

  test("is reported, and runs when the code is back", async () => {
    const { teams, chat, log } = await orphaned();
    expect(chat.lastMessage.text).toContain("has NOT been done");
    expect(teams.logs).toContainEqual(expect.objectContaining({ level: 50, msg: "exit is missing" }));

    await teams.restart(botOf(access(log)));
    await teams.advance("1h");

    expect(log).toEqual(["grant ana", "revoke ana"]);
  });

  test("can be declared done by hand", async () => {
    const { teams } = await orphaned();

    await resolve(teams, "--done", "--step", "revoke", "--by", "Dee");

    expect((await operator(teams, "runs")).rows()).toEqual([]);
    expect((await trailOf(teams)).at(-1)).toMatchObject({
      event: "run-resolved",
      personName: "Dee",
      detail: { step: "revoke" },
    });
  });
});

test("an exit never acts on the result of a step that did not run", async () => {
  const log: string[] = [];
  const { teams, chat } = await deployed(access(log));
  await chat.say("go");
  await teams.restart(
    botOf(async ({ step, onExit }) => {
      const user = await step("find", () => "ana");
      onExit("revoke", () => log.push(`revoke ${user}`));
    }),
  );

  await chat.lastCard.click("Approve");

  expect([log, chat.lastMessage.text]).toEqual([["grant ana"], expect.stringContaining("has failed")]);
});
