import { expect, test } from "vitest";
import * as z from "zod";
import { Button, defineBot, defineDialog, defineFlow, defineState, Input } from "#kit";
import { ana, asked, ben, botOf, cy, operator, start, YesNo } from "../../../test/support/teams.tsx";
import * as runs from "../store/runs.ts";

const withNote = (
  <YesNo>
    <Input name="note" />
  </YesNo>
);
const sql = (teams, text) => teams.app.runtime.kernel.db.transaction((tx) => tx.rows({ sql: text }, []));

test("the trail has what was asked, of whom, who answered what and when, and who was refused", async () => {
  const { teams, card } = await asked({ approvers: [ben, cy], needed: 2 }, withNote);
  await card.click("Approve", { as: ana });
  await card.click("Approve", { as: ben, fields: { note: "Fine" } });
  await card.click("Reject", { as: cy });

  const trail = (await operator(teams, "audit")).rows();

  expect(trail).toMatchObject([
    { event: "asked", personId: ana.id, detail: { text: "Deploy?", approvers: [ben, cy], needed: 2 } },
    { event: "refused", personId: ana.id, detail: { reason: "not-an-approver" } },
    {
      event: "voted",
      personObjectId: ben.aadObjectId,
      detail: { value: "yes", fields: { note: "Fine" }, via: "card" },
    },
    { event: "answered", personName: "Cy", detail: { value: "no" }, at: expect.stringMatching(/^\d{4}-.*Z$/) },
    { event: "step-completed", detail: { step: "note" } },
  ]);
  expect(new Set(trail.slice(0, 4).map((entry) => entry.request)).size).toBe(1);
  expect((await operator(teams, "audit", "--since", "2999-01-01")).stdout).toBe("");
});

test("no CSV cell can start a formula", async () => {
  const { teams, card } = await asked({ approvers: "anyone" });
  await card.click("Approve", { as: { ...ben, name: '=HYPERLINK("x","y")' } });

  const { stdout } = await operator(teams, "audit", "--format", "csv");

  expect(stdout).toMatch(/^\ufeffseq,at,event,/);
  expect(stdout).toContain(`,"'=HYPERLINK(""x"",""y"")",`);
  expect(stdout.trim().split("\r\n")).toHaveLength(4);
});

test("the database itself refuses to change the trail", async () => {
  const { teams } = await asked();

  await expect(sql(teams, "update audit set event = 'answered'")).rejects.toThrow("append-only");
  await expect(sql(teams, "delete from audit")).rejects.toThrow("append-only");
});

test("cancel stops a run, and the running bot settles its card", async () => {
  const { teams, card, answers } = await asked();
  const [run] = (await operator(teams, "runs")).rows();
  expect(run).toMatchObject({ flow: "test", status: "waiting", requester: "Ana" });

  await operator(teams, "cancel", run.id, "--reason", "freeze");
  await teams.advance("1s");

  expect([card.text, answers]).toEqual([expect.stringContaining("cancelled: freeze"), []]);
  expect((await operator(teams, "cancel", run.id)).code).toBe(1);
});

test("resolve can neither repeat a finished step nor answer a question", async () => {
  const run = async ({ step, thread }) => {
    await step("paid", () => 1);
    await thread.awaitChoice(<YesNo />, { name: "question" });
    throw new Error("broken");
  };
  const teams = await start(botOf(run), { allowFailures: true });
  const chat = teams.personalChat(ana);
  await chat.say("go");
  await chat.lastCard.click("Reject");
  const [{ id }] = (await operator(teams, "runs")).rows();

  expect((await operator(teams, "resolve", id, "--retry", "--step", "paid")).stderr).toContain("cannot be changed");
  expect((await operator(teams, "resolve", id, "--done", "--step", "question")).stderr).toContain("not begun a step");
  expect((await operator(teams, "resolve", id, "--close")).code).toBe(0);
  expect((await operator(teams, "runs")).stdout).toBe("");
});

test.each([
  [["nonsense"], "is not a command"],
  [["audit", "--format", "xml"], "format"],
  [["audit", "--since", "yesterday"], "use a date"],
  [["cancel"], "Name the run"],
  [["resolve", "x"], "exactly one of"],
  [["resolve", "x", "--done", "--result", "text"], "not JSON"],
  [["erase", "29:nobody"], "Nothing is stored"],
])("%j fails and says why", async (args, reason) => {
  const { teams } = await asked();

  expect(await operator(teams, ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
});

test.each([
  ["show", "Name the run after the command, by its id or reference. To list the runs: runs --status all"],
  ["erase", "Name the person after erase, by their Teams id or Entra object id."],
  ["erase ab", "Name the person after erase, by their Teams id or Entra object id."],
  ["reassign x", "Give --to an e-mail address, a Teams id or an object id."],
  ["runs --status open", "--status takes one of: all, queued, running, waiting, completed, failed, held, cancelled."],
  ["runs --format json", "--format takes jsonl or csv."],
  ["runs --undelivered", "This command does not take --undelivered."],
  ["runs failed", "This command takes only options, such as those that --help lists."],
  ["runs --ful", "There is no option --ful. --help lists them."],
  ["audit --since 2027-02-31", "For --since, use a date such as 2027-01-31."],
  ["legal-hold yes", "Use legal-hold on, or legal-hold off."],
])("%s is refused in a plain sentence", async (typed, sentence) => {
  const { teams } = await asked();

  expect(await operator(teams, ...typed.split(" "))).toMatchObject({ code: 1, stderr: `${sentence}\n` });
});

test("erase waits for open requests, then leaves no trace of the person and keeps the rest of the trail", async () => {
  const nickname = defineState("nickname", z.string().optional());
  const bot = botOf(({ thread, input }) =>
    thread.to(ben).awaitChoice(
      <YesNo text={input}>
        <Input name="note" />
      </YesNo>,
      { name: "q", approvers: [{ id: ben.id, name: "Ben" }] },
    ),
  );
  bot.onCommand("remember", ({ userState, conversationState }) =>
    Promise.all([userState.set(nickname, "Benny"), conversationState.set(nickname, "Benny")]),
  );
  const note = defineDialog("note", z.any(), { title: "Note", render: () => <Button>Save</Button>, onSubmit() {} });
  bot.register({ actions: [note] });
  bot.onCommand("note", ({ thread }) => thread.post(<Button onClick={note}>Open</Button>));
  const teams = await start(bot);
  const group = teams.groupChat(ben, ana);
  await group.say("note");
  await group.lastCard.openDialog("Open");
  const [anas, bens] = [teams.personalChat(ana), teams.personalChat(ben)];
  await bens.say("remember");
  await anas.say("Ben, may we pay the benefit?");
  expect((await operator(teams, "erase", ben.aadObjectId)).stderr).toContain("First cancel or resolve");
  await bens.lastCard.click("Approve", { fields: { note: "private note" } });

  expect((await operator(teams, "erase", ben.aadObjectId.toUpperCase())).code).toBe(0);

  const tables = [
    "conversations",
    "messages",
    "handlers",
    "runs",
    "journal",
    "signals",
    "requests",
    "pending",
    "listings",
    "state",
    "audit",
  ];
  const everything = JSON.stringify(await Promise.all(tables.map((table) => sql(teams, `select * from ${table}`))));
  for (const trace of [ben.id, ben.aadObjectId, "Ben", "private note"]) expect(everything).not.toContain(trace);
  expect((await operator(teams, "audit")).rows()).toMatchObject([
    { event: "asked", personName: "Ana", detail: { text: "[erased], may we pay the benefit?" } },
    { event: "answered", personName: "[erased]", personId: null, detail: { value: "yes" } },
    { event: "erased" },
  ]);
});

test("the chat's short reference names a run, as typed or copied, and one that fits two names neither", async () => {
  const { teams } = await asked({}, withNote);
  const [{ id }] = await sql(teams, "select id from runs");
  const reference = id.slice(-10);
  const twin = `0${reference}`;
  await teams.app.runtime.kernel.db.transaction(async (tx) => {
    const run = await runs.find(tx, { id });
    if (run) await runs.add(tx, { ...run, id: twin });
  });
  expect(await operator(teams, "cancel", reference)).toMatchObject({ code: 1, stderr: expect.stringContaining(id) });

  await sql(teams, `delete from runs where id = '${twin}'`);
  expect((await operator(teams, "cancel", ` ${reference.toUpperCase()}`)).code).toBe(0);
  expect(await sql(teams, "select status from runs")).toEqual([{ status: "cancelled" }]);
});

test("a failed run is resolved by the reference that the chat was given", async () => {
  const flow = defineFlow("fails", z.undefined(), ({ step }) => step("parse", () => JSON.parse("{")));
  const bot = defineBot({ flows: [flow] });
  bot.onMessage(({ thread }) => thread.start(flow, undefined));
  const teams = await start(bot, { allowFailures: true });
  const chat = teams.personalChat(ana);
  await chat.say("go");
  const [, reference = ""] = /Reference: (\w{10})$/.exec(chat.lastMessage.text) ?? [];

  expect((await operator(teams, "resolve", reference, "--close")).code).toBe(0);
});
