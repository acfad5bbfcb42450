import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { type Alert, defineBot } from "#kit";
import { ana, ben, botOf, gate, operator, start, YesNo } from "../../../test/support/teams.tsx";
import { holdUnfinished } from "../flows/restore.ts";
import { type AlertHandler, SUMMARIES } from "./alerts.ts";

/** What each rule of the Bicep looks for in the log. */
const bicep = readFileSync(new URL("../../../templates/bot/infra/alerts.bicep", import.meta.url), "utf8");
const rules = [...bicep.matchAll(/name: '([\w-]+)'\n[^}]*?pattern: '(.*)'/g)].map(([, name, pattern = ""]) => ({
  name,
  pattern: new RegExp(pattern),
}));

const fail = () => Promise.reject(new Error("A secret."));
const asking = () => botOf(({ thread }) => thread.awaitChoice(<YesNo />, { name: "question" }));

async function paging(bot: ReturnType<typeof botOf>, handler?: AlertHandler) {
  const alerts: Alert[] = [];
  bot.onAlert(handler ?? ((alert) => alerts.push(alert)));
  const teams = await start(bot, { allowFailures: true });
  const fired = () =>
    rules.flatMap(({ name, pattern }) => (teams.logs.some((line) => pattern.test(JSON.stringify(line))) ? name : []));
  return { teams, chat: teams.groupChat(ana, ben), alerts, kinds: () => alerts.map(({ kind }) => kind), fired };
}

test("a failed run is told once, with no error text, and fires the Bicep's rule", async () => {
  const { teams, chat, alerts, fired } = await paging(botOf(({ step }) => step("pay", fail)));
  await chat.say("go");
  await teams.restart();

  const runId = (await teams.app.records.runs())[0]?.id;
  expect(alerts).toEqual([
    {
      kind: "run-failed",
      summary: "A run has failed.",
      key: `run-failed ${runId} pay`,
      runId,
      flow: "test",
      step: "pay",
    },
  ]);
  expect(fired()).toEqual(["stopped-runs"]);
});

test("an approval that goes well raises nothing", async () => {
  const { teams, chat, alerts, fired } = await paging(asking());
  await chat.say("go");
  await teams.advance("1d");
  await chat.lastCard.click("Approve");

  expect([alerts, fired()]).toEqual([[], []]);
});

test.for([
  ["run-held", botOf(({ step }) => step("pay", () => new Map() as never))],
  ["exit-failed", botOf(({ onExit }) => onExit("revoke", fail))],
] as const)("%s is told", async ([kind, bot]) => {
  const { teams, chat, kinds, fired } = await paging(bot);
  await chat.say("go");
  await teams.advance("1m");

  expect([kinds(), fired()]).toEqual([[kind], ["stopped-runs"]]);
});

test("a step that a crash interrupts is told, even if the flow goes on", async () => {
  const stuck = gate();
  const { teams, chat, alerts } = await paging(botOf(({ step }) => step("pay", stuck.pass).catch(() => {})));
  await teams.post(chat.activity({ text: "go" }));
  await stuck.reached;
  await teams.crash();

  expect(alerts).toMatchObject([{ kind: "step-interrupted", step: "pay" }]);
});

test("a deploy that drops a flow, and with it a clean-up, is told", async () => {
  const { teams, chat } = await paging(
    botOf(({ onExit, sleep }) => [onExit("revoke", () => {}), sleep("hold", "1h")][1]),
  );
  await chat.say("go");
  const [bot, kinds] = [defineBot(), [] as string[]];
  bot.onAlert(({ kind }) => kinds.push(kind));
  await teams.restart(bot);
  await teams.advance("2h");
  await operator(teams, "cancel", (await teams.app.records.runs())[0]?.id ?? "");
  await teams.advance("1m");

  expect(kinds).toEqual(["run-stranded", "exit-missing"]);
});

test("a request that cannot be delivered is told", async () => {
  const { teams, chat, alerts } = await paging(asking());
  teams.connector.fault = () => ({ status: 403 });
  await chat.say("go");

  expect(alerts).toMatchObject([{ kind: "undeliverable", runId: expect.any(String), requestId: expect.any(String) }]);
});

test("a restore is one alert, however many runs it holds", async () => {
  const { teams, chat, kinds } = await paging(asking());
  for (const text of ["one", "two"]) await chat.say(text);
  const { kernel } = teams.app.runtime;
  await kernel.db.transaction((tx) => holdUnfinished(kernel, tx));

  expect(kinds()).toEqual(["restored"]);
});

test("a stuck outbox is logged at each check, and told once an hour", async () => {
  const { teams, chat, kinds, fired } = await paging(asking());
  const lines = () => teams.logs.filter(({ alert }) => alert === "outbox-stuck");
  teams.connector.fault = () => ({ status: 401 });
  await chat.say("go");
  await teams.advance("10m");
  expect(fired()).toEqual([]);

  await teams.advance("6m");
  await teams.advance("2m");
  expect(lines()).toMatchObject([16, 18].map((minutes) => ({ level: 50, minutes, unsent: 1 })));
  expect([kinds(), fired()]).toEqual([["outbox-stuck"], ["stuck-outbox"]]);
  await teams.advance("1h");
  expect(kinds()).toHaveLength(2);

  teams.connector.fault = () => undefined;
  await teams.advance("10m");
  teams.logs.length = 0;
  await teams.advance("2h");
  expect([lines(), kinds().length]).toEqual([[], 2]);
});

test("replies that wait for an HTTP response are no stuck outbox", async () => {
  const { teams, chat, alerts } = await paging(
    botOf(async ({ sleep, thread }) => {
      await sleep("pause", "1m");
      await thread.post("Later.");
    }),
  );
  await teams.post(chat.activity({ text: "go", deliveryMode: "expectReplies" }));
  await teams.settle();
  await teams.advance("1h");

  expect([chat.texts, alerts]).toEqual([[], []]);
  expect(await teams.app.records.runs()).toMatchObject([{ status: "completed" }]);
});

test("the Bicep has a rule for every alert but an undeliverable request, whose requester is told", () => {
  const unseen = Object.keys(SUMMARIES).filter(
    (alert) => !rules.some((it) => it.pattern.test(JSON.stringify({ alert }))),
  );
  expect(unseen).toEqual(["undeliverable"]);
});

test("a handler that throws, rejects or hangs is logged, and harms nothing", async () => {
  const signals: AbortSignal[] = [];
  const handler = vi
    .fn<AlertHandler>()
    .mockImplementationOnce(() => JSON.parse("{"))
    .mockImplementationOnce(fail)
    .mockImplementationOnce((_, { signal }) => new Promise(() => signals.push(signal)));
  const { teams, chat } = await paging(botOf(fail), handler);
  for (let count = 0; count < 3; count++) await chat.say("go");
  expect(chat.texts).toEqual(Array(3).fill(expect.stringContaining("has stopped")));

  await teams.advance("11s");

  const failures = () => teams.logs.flatMap(({ msg, err }) => (msg === "onAlert failed" ? err.type : []));
  await expect.poll(failures).toEqual(["SyntaxError", "Error", "TimeoutError"]);
  expect(signals[0]?.aborted).toBe(true);
});

test("a second handler is refused", () => {
  const bot = defineBot();
  bot.onAlert(() => {});
  expect(() => bot.onAlert(() => {})).toThrow("has a handler already");
});
