import { expect, test } from "vitest";
import * as z from "zod";
import { Button, defineBot, defineFlow, Header, Input, Text } from "#kit";
import { ana, ben, cy, YesNo } from "../../../test/support/teams.tsx";
import { listOlderRequests } from "../approvals/listings.ts";
import { askedInTab, startSigned, tokenFor } from "./test-support.tsx";

const ask = (kind: string) =>
  defineFlow(kind, z.object({ text: z.string(), minutes: z.number() }), async ({ input, thread }) => {
    const card = [<YesNo text={input.text} />, <Input name="comment" label="Comment" />];
    const expiresIn = `${input.minutes}m` as const;
    await thread.awaitChoice(card, { name: "decision", approvers: [ben, cy], expiresIn, batch: kind === "leave" });
  });
const [leave, deploy] = [ask("leave"), ask("deploy")];

const claim = defineFlow("claim", z.null(), async ({ thread, step }) => {
  const form = [<Header>Expense claim</Header>, <Input name="amount" label="Amount" />, <Button>Submit</Button>];
  const filled = await thread.awaitChoice(form, { name: "form" });
  await thread
    .to(ben)
    .awaitChoice(<YesNo text={`${"Sign off. ".repeat(11)} Confidential`} />, { name: "sign-off", approvers: [ben] });
  await step("book", () => {
    if (filled.status === "answered" && filled.fields.amount === "13") throw new Error("The books are closed.");
  });
});

/** A message is `kind/minutes/text`, or `claim`. */
async function startTeam(options = {}) {
  const bot = defineBot({ flows: [leave, deploy, claim] });
  bot.onMessage(({ thread, text: said }) => {
    const [kind, minutes, text = ""] = said.split("/");
    if (kind === "claim") return thread.start(claim, null);
    return thread.start(kind === "leave" ? leave : deploy, { text, minutes: Number(minutes) });
  });
  const teams = await startSigned(bot, {}, options);
  return { teams, chat: teams.groupChat(ana, ben, cy), tab: teams.tabOf(ben) };
}

test("waiting requests come by time left, and are searched, filtered and counted across all pages", async () => {
  const { chat, tab } = await startTeam();
  for (let count = 0; count < 22; count++) await chat.say(`deploy/9000/Release ${count}`);
  await chat.say("leave/120/Zoë in KÖLN, 50% paid", { as: cy });
  await chat.say("deploy/25/Hotfix");

  expect((await tab.titles("waiting")).slice(0, 3)).toEqual(["Hotfix", "Zoë in KÖLN, 50% paid", "Release 0"]);
  const totals = { "": 24, release: 22, "21 RELEASE": 1, "köln zoe": 1, "%": 1, _: 0, "!": 0, "a e l r 21": 1, cy: 1 };
  for (const [text, total] of Object.entries(totals))
    expect([text, (await tab.page("waiting", { text })).total]).toEqual([text, total]);
  expect(await tab.titles("waiting", { person: "Cy" })).toEqual(["Zoë in KÖLN, 50% paid"]);
  expect(await tab.page("waiting", { person: "Cy", kind: "deploy" })).toMatchObject({ total: 0, requests: [] });
  const { next, total } = await tab.page("waiting", { kind: "deploy", text: "release" });
  expect([total, await tab.titles("waiting", { text: "release", after: next })]).toEqual([
    22,
    ["Release 20", "Release 21"],
  ]);
  const { kinds, people } = (await tab.call("choices?list=waiting")).body;
  expect([kinds.sort(), people.sort()]).toEqual([
    ["deploy", "leave"],
    ["Ana", "Cy"],
  ]);
  expect((await tab.call("requests?list=waiting&text=%00")).status).toBe(400);
});

test("the count of a request open to all leaves out its requester and whoever has voted", async () => {
  const { teams, id } = await askedInTab({ approvers: "anyone-but-requester", needed: 2 });
  await teams.tabOf(ben).answer(id);

  const pages = await Promise.all([ana, ben, cy].map((person) => teams.tabOf(person).page("waiting")));

  expect(pages.map(({ total }) => total)).toEqual([0, 0, 1]);
});

test("history says who decided, the latest decision first, and exports as CSV that runs no formula", async () => {
  const { teams, chat, tab } = await startTeam();
  await chat.say("deploy/60/=1+1");
  const older = chat.lastCard;
  await chat.say("leave/60/Newer");
  await chat.lastCard.click("Approve", { as: ben });
  await teams.advance("1s");
  await older.click("Reject", { as: cy, fields: { comment: 'Not "now"' } });

  expect((await tab.page("history")).requests).toMatchObject([{ decidedBy: "Cy" }, { decidedBy: "Ben" }]);
  expect(await tab.titles("history", { text: "now", person: "Cy" })).toEqual(["=1+1"]);
  const csvOf = async (person: typeof ben, query = "") => {
    const headers = { authorization: `Bearer ${await tokenFor(person)}` };
    return (await (await fetch(`${teams.app.url}/tab/api/history.csv${query}`, { headers })).text())
      .trim()
      .split("\r\n");
  };
  expect(await csvOf(ben)).toEqual([
    "id,kind,title,preview,requester,askedAt,status,decision,decidedBy,decidedAt,entered",
    expect.stringMatching(/,deploy,'=1\+1,.*,Ana,.*Z,declined,Reject,Cy,.*Z,"Comment \(Cy\): Not ""now"""$/),
    expect.stringContaining(",answered,Approve,Ben,"),
  ]);
  expect([(await csvOf(ben, "?kind=leave")).length, (await csvOf(ana)).length]).toEqual([2, 1]);
});

test("a run is one row under Sent, with what its requester entered and how it really ended", async () => {
  const { teams, chat, tab } = await startTeam({ allowFailures: true });
  teams.personalChat(ben);
  for (const [amount, key] of [["120", "1"], ["13", "0"], ["75"]]) {
    await chat.say("claim");
    await chat.lastCard.click("Submit", { fields: { amount } });
    if (key) await tab.answer((await tab.page("waiting")).requests[0].id, key);
  }
  const hers = teams.tabOf(ana);

  const sent = await hers.page("sent");

  expect(sent).toMatchObject({
    total: 3,
    requests: [
      { title: "Expense claim", preview: expect.stringContaining("Amount: 75"), status: "open", approvers: "Ben" },
      { preview: expect.stringContaining("Amount: 13"), status: "failed" },
      { preview: expect.stringContaining("Amount: 120"), status: "declined", decidedBy: "Ben" },
    ],
  });
  const detail = (await hers.read(sent.requests[2].id)).body;
  expect(detail.history.map(({ event }: { event: string }) => event)).toEqual([
    "asked",
    "answered",
    "asked",
    "declined",
  ]);
  expect(JSON.stringify([sent, detail])).not.toContain("Confidential");
  const totalFor = async (query: object) => (await hers.page("sent", query)).total;
  expect(await Promise.all([{ text: "120" }, { person: "Ben" }, { text: "confidential" }].map(totalFor))).toEqual([
    1, 3, 0,
  ]);
});

test("several are answered together where their flow allows it, each with its own result", async () => {
  const { teams, chat, tab } = await startTeam();
  for (const said of ["leave/10/One", "leave/20/Two", "deploy/30/Three"]) await chat.say(said);
  const { requests } = await tab.page("waiting");
  const answers = requests.map(({ id }: { id: string }) => ({ id, key: "0" }));
  await teams.tabOf(ana).cancel(answers[1].id);

  const results = (await tab.call("answers", { answers })).body;

  expect(requests.map(({ batch }: { batch?: object }) => Boolean(batch))).toEqual([true, true, false]);
  expect(results.map(({ error }: { error?: string }) => error)).toEqual([
    undefined,
    expect.stringContaining("cancelled by Ana"),
    "This request must be answered on its own.",
  ]);
  expect((await tab.call("answers", { answers })).body).toEqual(results);
  expect(await tab.titles("waiting")).toEqual(["Three"]);
});

test.each([{ required: true }, { value: "7" }])(
  "`batch` is refused on a card with a field that has %j",
  async (props) => {
    const flow = defineFlow("form", z.null(), async ({ thread }) => {
      const card = [<Text>Sure?</Text>, <Input name="amount" {...props} />, <Button>Yes</Button>];
      await thread.awaitChoice(card, { name: "form", batch: true }).catch((error) => thread.post(error.message));
    });
    const bot = defineBot({ flows: [flow] });
    bot.onMessage(({ thread }) => thread.start(flow, null));
    const chat = (await startSigned(bot)).groupChat(ana);

    await chat.say("Go");

    expect(chat.lastMessage.text).toContain("none may be required or have a value");
  },
);

test("requests that an earlier release stored are listed, also one that was answered in between", async () => {
  const { teams, chat, tab } = await startTeam();
  for (const said of ["leave/10/One", "leave/20/Two"]) await chat.say(said);
  const { db } = teams.app.runtime.kernel;
  const asMigrated = "insert into listings select 'unlisted', '', '', 0, id, '', '', '', '', '' from requests";
  await db.transaction((tx) => tx.script(`delete from listings; ${asMigrated}`));
  await chat.lastCard.click("Approve", { as: cy });

  const [waiting] = await Promise.all([tab.titles("waiting"), listOlderRequests(db)]);

  expect([waiting, await tab.titles("history")]).toEqual([["One"], ["Two"]]);
  expect(await teams.tabOf(ana).titles("sent")).toEqual(["Two", "One"]);
});

test("a request's file opens for those who see its card here, and for nobody else", async () => {
  const flow = defineFlow("buy", z.null(), async ({ thread }) => {
    const files = [await thread.keepFile({ name: "quote.html", bytes: Buffer.from("<b>€5</b>") })];
    await thread.to(ben).awaitChoice(<YesNo text="Buy?" />, { name: "buy", approvers: [ben], files, batch: true });
  });
  const bot = defineBot({ flows: [flow] });
  bot.onMessage(({ thread }) => thread.start(flow, null));
  const teams = await startSigned(bot);
  teams.personalChat(ben);
  await teams.groupChat(ana, ben, cy).say("Go");
  const [{ id, batch }] = (await teams.tabOf(ben).page("waiting")).requests;
  const open = async (person: typeof ben, index = 0) =>
    fetch(`${teams.app.url}/tab/api/requests/${id}/files/${index}`, {
      headers: { authorization: `Bearer ${await tokenFor(person)}` },
    });

  const file = await open(ben);

  expect([await file.text(), file.headers.get("content-type"), batch]).toEqual([
    "<b>€5</b>",
    "application/octet-stream",
    undefined,
  ]);
  expect([(await open(ana)).status, (await open(cy)).status, (await open(ben, 1)).status]).toEqual([404, 404, 404]);
  expect((await teams.tabOf(ana).read(id)).body.files).toEqual([]);
});
