import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod";
import { approvalsTab } from "#engine/tab/index.ts";
import { askedInTab, startSigned, tokenFor } from "#engine/tab/test-support.tsx";
import { Cell, Chart, defineBot, defineFlow, Input, Markdown, Row, Select, Table } from "#kit";
import { emailOf, startTeams } from "#kit/testing";
import { tabPage } from "../../support/project.ts";
import { ana, ben, cy, YesNo } from "../../support/teams.tsx";
import { button, DESKTOP, expectFocusOn, expectUsable, inEachLook, newPage, openInTeams, PHONE } from "./host.ts";

const ask = (kind) =>
  defineFlow(kind, z.tuple([z.string(), z.string()]), async ({ input: [expiresIn, text], thread }) => {
    const card = (
      <YesNo text={text}>
        <Input name="comment" label="Comment" multiline />
      </YesNo>
    );
    await thread.awaitChoice(card, { name: "decision", approvers: [ben, cy], expiresIn, batch: kind === "leave" });
  });
const flows = { leave: ask("leave"), deploy: ask("deploy") };
const bot = defineBot({ flows: Object.values(flows) });
bot.onMessage(({ thread, text }) => thread.start(flows[text.split("/")[0]], text.split("/").slice(1)));

async function withWaiting(said, settings = {}) {
  const teams = await startSigned(bot);
  const chat = teams.groupChat(ana, ben, cy);
  for (const one of said) await chat.say(one, { as: one.startsWith("leave") ? cy : ana });
  return { teams, chat, ...(await openInTeams(teams, ben, settings)) };
}
const releases = (count) => Array.from({ length: count }, (_, index) => `deploy/7d/Release ${index}.`);
const rowsIn = (tab) => tab.locator(".row strong").allInnerTexts();

test("among sixty, the urgent come first, and the keyboard, the search and the filters reach the rest", async () => {
  const opened = await withWaiting([...releases(58), "leave/2h/Dentist", "deploy/25m/Hotfix"]);
  const { page, tab } = opened;
  await tab.getByRole("tab", { name: "Waiting for me 60" }).waitFor();
  expect((await rowsIn(tab)).slice(0, 3)).toEqual(["Hotfix", "Dentist", "Release 0."]);
  for (const name of [/Urgent: 2\d minutes left/, /Urgent: 2 hours left/, /Release 0\..*Ana 7 days left/])
    await button(tab, name).waitFor();
  await inEachLook(opened, "backlog");

  await button(tab, "Hotfix").focus();
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await button(tab, /^Approve$/).press("Enter");
  await tab.getByText("You chose “Approve”").waitFor();
  await inEachLook(opened, "next");
  await button(tab, "Next request").press("Enter");
  await tab.locator(".card").getByText("Release 0.").waitFor();
  await page.keyboard.press("Escape");
  await expectFocusOn(button(tab, "Release 0."));
  await page.keyboard.press("End");
  await button(tab, "Release 30.").waitFor();

  await tab.getByLabel("Search").fill("release 57");
  await expect.poll(() => rowsIn(tab)).toEqual(["Release 57."]);
  await tab.getByText("1 request", { exact: true }).waitFor();
  await tab.getByRole("tab", { name: "Waiting for me 59" }).waitFor();
  await tab.getByLabel("Search").fill("nothing like it");
  await tab.getByText("Nothing matches").waitFor();

  await tab.getByRole("tab", { name: "History" }).click();
  await tab.getByLabel("Person").selectOption("Cy");
  await tab.getByLabel("Kind").selectOption("leave");
  await button(tab, /Dentist.*By Ben/).waitFor();
  await inEachLook(opened, "history");
  const [download] = await Promise.all([page.waitForEvent("download"), button(tab, "Export CSV").click()]);
  expect(readFileSync(await download.path(), "utf8")).toMatch(/^\uFEFFid,.*\r\n.*Dentist.*Approve,Ben.*\r\n$/);
});

test("several are answered after one confirmation that lists them, which a double click does not pass", async () => {
  const opened = await withWaiting(["leave/1d/Monday", "leave/2d/Tuesday", "deploy/3d/Release", "leave/4d/Friday"]);
  const { teams, chat, tab } = opened;
  const friday = chat.lastCard;
  await tab.getByLabel("Select the 3 that can").check();
  await inEachLook(opened, "selected");
  await button(tab, "Approve…").click();
  const dialog = tab.getByRole("dialog");
  const yes = button(dialog, "Yes, “Approve” for 3");
  await yes.dispatchEvent("click", { detail: 2 });
  await expectFocusOn(dialog.getByRole("heading"));

  await chat.say("leave/1h/Late arrival");
  await friday.click("Reject", { as: cy });
  await inEachLook(opened, "confirming");
  expect(await dialog.locator("strong").allInnerTexts()).toEqual(["Monday", "Tuesday", "Friday"]);
  expect(await teams.tabOf(ben).titles("history")).toEqual(["Friday"]);
  await yes.click();

  await dialog.getByText("You chose “Approve” for 2 of 3").waitFor();
  expect((await dialog.locator(".result").allInnerTexts()).join()).toMatch(/Counted,.*Counted,.*Cy chose “Reject”/);
  await inEachLook(opened, "results");
  await button(dialog, "Close").click();
  await expect.poll(() => rowsIn(tab)).toEqual(["Late arrival", "Release"]);
});

test("the place and a draft outlast Back on a phone and another request, also in a frame that may store nothing", async () => {
  const { tab } = await withWaiting(releases(25), { viewport: PHONE });
  for (const name of ["Show more", "Release 23."]) await button(tab, name).click();
  await tab.getByLabel("Comment").fill("Half a thought");

  await tab.evaluate(() => history.back());
  await expectFocusOn(button(tab, "Release 23."));
  await button(tab, "Release 22.").click();
  expect(await tab.getByLabel("Comment").inputValue()).toBe("");
  for (const name of ["Back", "Release 23."]) await button(tab, name).click();

  expect(await tab.getByLabel("Comment").inputValue()).toBe("Half a thought");
});

test("a reload keeps the search, the open request and its draft, which another person does not get", async () => {
  const teams = await startTeams(bot, { extensions: [approvalsTab({ page: tabPage })] });
  const chat = teams.groupChat(ana, ben, cy);
  for (const said of releases(3)) await chat.say(said);
  const page = await newPage();
  await page.goto(`${teams.app.url}/tab`);
  await page.getByLabel("View as").selectOption({ label: "Ben" });
  await page.getByLabel("Search").fill("2.");
  await expect.poll(() => rowsIn(page)).toEqual(["Release 2."]);
  await button(page, "Release 2.").click();
  await page.getByLabel("Comment").fill("Half a thought");

  await page.reload();

  expect(await page.getByLabel("Comment").inputValue()).toBe("Half a thought");
  await expect.poll(() => rowsIn(page)).toEqual(["Release 2."]);
  await page.getByLabel("View as").selectOption({ label: "Cy" });
  await button(page, "Release 2.").click();
  expect(await page.getByLabel("Comment").inputValue()).toBe("");
});

test("a request that ends while someone types says so, takes the focus, and keeps their text", async () => {
  const opened = await withWaiting(releases(2));
  const { teams, tab } = opened;
  await button(tab, "Release 0.").click();
  await tab.getByLabel("Comment").fill("Half a thought");

  await teams.tabOf(ana).cancel((await teams.tabOf(ben).page("waiting")).requests[0].id);

  await expectFocusOn(tab.getByRole("alert").filter({ hasText: "Ana has cancelled this request." }));
  expect(await tab.getByLabel("Comment (not sent)").inputValue()).toBe("Half a thought");
  await inEachLook(opened, "overtaken");
});

test("an answer whose reply was lost shows as given, and one retry signs every pane in again", async () => {
  const { teams, page, tab, state } = await withWaiting(releases(2));
  await page.route("**/answer", async (route) => {
    await route.fetch({ url: teams.app.url + new URL(route.request().url()).pathname });
    state.isDown = true;
    await route.abort();
  });
  for (const name of ["Release 0.", /^Approve$/]) await button(tab, name).click();
  await tab.getByRole("alert").getByText("The bot did not answer").waitFor();

  Object.assign(state, { isDown: false, signIn: async () => [false, "expired"] });
  await expect.poll(() => tab.getByText("could not sign you in").count()).toBe(2);
  state.signIn = async () => [true, await tokenFor(ben)];
  await button(tab, "Try again").first().click();

  await tab.getByText("You chose “Approve”").waitFor();
  await expect.poll(() => tab.getByText(/did not answer|could not sign/).count()).toBe(0);
});

test("at 360 px no figure or bar is cut off, entities are read, and every wrong field is explained at once", async () => {
  const children = [
    <Markdown>{"R&amp;D &lt;b&gt; &euro;5 &unknown;"}</Markdown>,
    <Table columns={["Supplier", "Reference", "Department", { header: "Amount", align: "right" }]}>
      <Row>
        {["Bürobedarfsgesellschaft", "PO2031000417", "Infrastructure", "12500.00"].map((text) => (
          <Cell>{text}</Cell>
        ))}
      </Row>
    </Table>,
    <Chart data={[{ label: "checkout_service_production_westeurope".repeat(2), value: 12500 }]} />,
    <Input name="amount" label="Refund" type="number" required />,
    <Input name="date" label="Pay on" type="date" min="2031-03-25" />,
    <Select name="notify" label="Notify" options={["Finance", "Payroll"]} multi required />,
  ];
  const { teams, id, answers } = await askedInTab({ approvers: [ben] }, { children });
  const opened = await openInTeams(teams, ben, { subEntityId: id, viewport: PHONE });
  const { page, tab } = opened;

  await tab.locator(".card").getByText("R&D <b> €5 &unknown;").waitFor();
  for (const part of [tab.locator(".card").getByText("12500.00"), tab.locator(".bar")]) {
    const { x, width } = await part.boundingBox();
    expect([width > 50, x + width < PHONE.width - 16]).toEqual([true, true]);
  }
  await tab.getByLabel("Pay on").fill("2031-03-01");
  await button(tab, /^Approve$/).click();
  const problems = () => tab.getByRole("alert").locator("li").allInnerTexts();
  await expect
    .poll(problems)
    .toEqual([
      "Refund: Fill this in.",
      expect.stringMatching(/^Pay on: .*(25\/03|03\/25)\/2031 or later/),
      "Notify: Fill this in.",
    ]);
  await expectFocusOn(tab.getByLabel("Refund"));
  await inEachLook(opened, "problems");
  await tab.getByLabel("Refund").fill("5");
  await expect.poll(problems).toHaveLength(2);
  expect(answers).toEqual([]);

  await page.setViewportSize(DESKTOP);
  await tab.getByRole("columnheader", { name: "Supplier" }).waitFor();
});

test("an approver who is not in the chat is told why they cannot answer", async () => {
  const { teams, chat } = await askedInTab({ approvers: [ben] });
  teams.connector.members.set(chat.id, [ana]);
  const { tab } = await openInTeams(teams, ben);

  await button(tab, "a conversation that you are not in").click();

  await tab.getByText("ask Ana to add you").waitFor();
  await expectUsable(tab, "outside");
});

test("an approver names a stand-in, and hands a request on after a mistyped address", async () => {
  const { teams, id } = await askedInTab({ approvers: [ben], handOn: true });
  // Where it is noon, so that a cover for today cannot run out during the test.
  const now = new Date(teams.now());
  const hoursWest = now.getUTCHours() - 12;
  const opened = await openInTeams(teams, ben, { timezoneId: `Etc/GMT${hoursWest < 0 ? "" : "+"}${hoursWest}` });
  const { tab } = opened;
  await button(tab, "Name a stand-in").click();
  await tab.getByLabel("Their e-mail address").fill(emailOf(cy));
  await tab.getByLabel("Last day").fill(now.toISOString().slice(0, 10));
  await inEachLook(opened, "stand-in");
  await button(tab, "Name them").click();
  await button(tab, "Cy stands in").click();
  expect(await teams.tabOf(cy).titles("waiting")).toEqual(["Deploy?"]);
  await button(tab, "End the cover").click();
  await button(tab, "Name a stand-in").waitFor();

  for (const name of ["Deploy?", "Hand on…"]) await button(tab, name).click();
  await tab.getByLabel("Their e-mail address").fill("nobody@example.com");
  await button(tab, "Hand it on").click();
  await tab.getByText("I cannot find that person").waitFor();
  await inEachLook(opened, "hand-on");
  await tab.getByLabel("Their e-mail address").fill(emailOf(cy));
  await button(tab, "Hand it on").click();
  await expectFocusOn(tab.getByRole("alert").filter({ hasText: "You handed this request to" }));
  expect(await button(tab, /^Approve$/).count()).toBe(0);

  await teams.tabOf(cy).answer(id);
  await tab.getByText("Cy chose “Approve” for Ben").waitFor();
});

test("an approver saves a request's file under its name", async () => {
  const flow = defineFlow("buy", z.null(), async ({ thread }) => {
    const files = [await thread.keepFile({ name: "Quote for Ben.txt", bytes: Buffer.from("€5") })];
    await thread.awaitChoice(<YesNo text="Buy?" />, { name: "buy", approvers: [ben], files });
  });
  const buyer = defineBot({ flows: [flow] });
  buyer.onMessage(({ thread }) => thread.start(flow, null));
  const teams = await startSigned(buyer);
  await teams.groupChat(ana, ben).say("Go");
  const { page, tab } = await openInTeams(teams, ben, { viewport: PHONE });
  await button(tab, "Buy?").click();

  const [download] = await Promise.all([page.waitForEvent("download"), button(tab, "Quote for").click()]);

  expect(download.suggestedFilename()).toBe("Quote for Ben.txt");
  expect(readFileSync(await download.path(), "utf8")).toBe("€5");
  await expectUsable(tab, "files");
});
