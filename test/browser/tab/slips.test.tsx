import { expect, test } from "vitest";
import { Input, Select, Text } from "#kit";
import { askedInTab } from "../../../engine/src/tab/test-support.tsx";
import { ana, ben, cy } from "../../support/teams.tsx";
import { button, DESKTOP, expectUsable, openInTeams, PHONE, untilSteady } from "./host.ts";

const TOO_SOON = "had only just changed";

/** Opens Ana's request as this person. `sent` gets each decision that leaves the page. */
async function open(person, options, { children = null, viewport = DESKTOP, isLinked = true } = {}) {
  const asked = await askedInTab(options, { children });
  const opened = await openInTeams(asked.teams, person, { viewport, subEntityId: isLinked ? asked.id : undefined });
  const sent = [];
  opened.page.on("request", (request) => request.method() === "POST" && sent.push(request.url().split("/").at(-1)));
  return { ...asked, ...opened, sent };
}

async function centreOf(target) {
  const { x, y, width, height } = await target.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** Stops the page's clock, so that whatever follows comes at once, however busy the machine is. */
async function stopClock(tab) {
  await tab.evaluate(() => {
    const now = performance.now();
    performance.now = () => now;
    Object.defineProperty(UIEvent.prototype, "timeStamp", { value: now, configurable: true });
  });
  return () => tab.evaluate(() => delete performance.now && delete UIEvent.prototype.timeStamp);
}

test.each([
  ["desktop", DESKTOP],
  ["phone", PHONE],
])("on a %s, a double click on Approve is one vote, and changing it is confirmed", async (name, viewport) => {
  const { page, tab, teams, answers, sent } = await open(ben, { approvers: [ben, cy], needed: 2 }, { viewport });
  await untilSteady(button(tab, "Approve"));
  const point = await centreOf(button(tab, "Approve"));

  await page.mouse.click(...point);
  await tab.getByText("You chose “Approve”").waitFor();
  // However slow the double click is, and wherever Reject has gone.
  await untilSteady(button(tab, "Reject"));
  await page.mouse.move(...(await centreOf(button(tab, "Reject"))));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await expectUsable(tab, `voted-${name}`);
  expect(await button(tab, "Yes, change").count()).toBe(0);

  await page.reload();
  const reloaded = page.frames()[1];
  for (const name of ["Reject", "No, keep my vote", "Reject"]) await button(reloaded, name).click();
  await expectUsable(reloaded, `changing-vote-${name}`);
  expect(sent).toEqual(["answer"]);
  await button(reloaded, "Yes, change my vote to “Reject”").click();
  await reloaded.getByText("You chose “Reject”").waitFor();
  await teams.settle();
  expect(answers).toMatchObject([{ title: "Reject", by: { name: "Ben" } }]);
});

test("a tap that follows the one on a row approves nothing, and works when repeated", async () => {
  const { page, tab, sent } = await open(ben, { approvers: [ben] }, { viewport: PHONE, isLinked: false });
  await button(tab, "Deploy?").waitFor();
  const startClock = await stopClock(tab);

  await button(tab, "Deploy?").tap();
  await page.touchscreen.tap(...(await centreOf(button(tab, /^Approve$/))));

  expect(await button(tab, /^Approve$/).isDisabled()).toBe(true);
  await startClock();
  await untilSteady(button(tab, /^Approve$/));
  expect(sent).toEqual([]);
  await button(tab, /^Approve$/).click();
  await tab.getByText("You chose “Approve”").waitFor();
});

test("a second press on Cancel request does not pass its confirmation", async () => {
  const { page, tab, sent } = await open(ana, { approvers: [ben] }, { viewport: PHONE });
  await untilSteady(button(tab, "Cancel request"));
  const startClock = await stopClock(tab);

  await button(tab, "Cancel request").tap();
  await page.mouse.click(...(await centreOf(button(tab, "Yes, cancel it"))));

  await tab.getByText(TOO_SOON).waitFor();
  await startClock();
  await expectUsable(tab, "too-soon-phone");
  expect(sent).toEqual([]);
  await button(tab, "Yes, cancel it").click();
  await tab.getByText("The request is cancelled.").waitFor();
  expect(await tab.getByText(TOO_SOON).count()).toBe(0);
});

test("a button that a refresh has moved refuses a press, also one that is held until it is steady", async () => {
  const { page, tab, state, sent } = await open(ben, { approvers: [ben] });
  await untilSteady(button(tab, /^Approve$/));
  const startClock = await stopClock(tab);

  state.isDown = true;
  await tab.getByText("This request may be out of date").waitFor();
  await page.mouse.move(...(await centreOf(button(tab, /^Approve$/))));
  await page.mouse.down();
  await startClock();
  await untilSteady(button(tab, /^Approve$/));
  await page.mouse.up();

  await tab.getByText(TOO_SOON).waitFor();
  expect(sent).toEqual([]);
});

test.each(["Enter", "Space"])("%s, held down while the focus reaches a button, decides nothing", async (key) => {
  const { page, tab, sent } = await open(ben, { approvers: [ben] }, { children: <Input name="note" /> });
  await untilSteady(button(tab, /^Approve$/));
  await tab.getByLabel("note").click();

  await page.keyboard.down(key);
  await button(tab, /^Approve$/).focus();
  await page.keyboard.down(key);
  await page.keyboard.up(key);

  await button(tab, "Reject").press(key);
  await tab.getByText("You chose “Reject”").waitFor();
  expect(sent).toEqual(["answer"]);
});

test("the keyboard never waits, and a repeated Enter neither changes a vote nor passes a confirmation", async () => {
  const { page, tab, sent } = await open(ben, { approvers: [ben, cy], needed: 2 }, { isLinked: false });
  const focused = tab.locator(":focus");
  const press = async (key, text) => {
    await page.keyboard.press(key);
    await expect.poll(() => focused.innerText()).toMatch(text);
  };
  await button(tab, "Deploy?").focus();
  await stopClock(tab);

  await press("Enter", /From Ana/);
  await press("Enter", /From Ana/);
  await press("Tab", /^\s*Show in chat$/);
  await press("Tab", /^Approve$/);
  expect(await focused.isEnabled()).toBe(true);
  await press("Enter", /^\s*You chose “Approve”/);
  await press("Enter", /^\s*You chose “Approve”/);
  await press("Shift+Tab", /^Reject$/);
  await press("Enter", /^No, keep my vote$/);
  await press("Enter", /^Reject$/);
  expect(sent).toEqual(["answer"]);

  await press("Enter", /^No, keep my vote$/);
  await press("Shift+Tab", /^Yes, change my vote/);
  await press("Enter", /^\s*You chose “Reject”/);
});

test.each([
  ["a list of options has closed", (tab) => tab.getByLabel("centre").selectOption("Sales")],
  ["a calendar has closed", (tab) => tab.getByLabel("day").fill("2030-01-31")],
  ["the page has pointed out an empty field", (tab) => button(tab, /^Approve$/).click()],
])("a click just after %s decides nothing", async (_, disturb) => {
  const children = [<Select name="centre" options={["Sales"]} required />, <Input name="day" type="date" />];
  const { page, tab, teams, answers, sent } = await open(ben, { approvers: [ben] }, { children });
  await untilSteady(button(tab, "Reject"));
  const startClock = await stopClock(tab);

  await disturb(tab);
  await page.mouse.click(...(await centreOf(button(tab, "Reject"))));

  await tab.getByText(TOO_SOON).waitFor();
  expect(sent).toEqual([]);
  await startClock();
  await tab.getByLabel("centre").selectOption("Sales");
  await button(tab, /^Approve$/).click();
  await tab.getByText("You chose “Approve”").waitFor();
  await teams.settle();
  expect(answers).toMatchObject([{ fields: { centre: "Sales" } }]);
});

test("typing in a field and scrolling to a button do not delay it", async () => {
  const children = [<Input name="note" />, <Text>{"A line\n".repeat(100)}</Text>];
  const { page, tab } = await open(ben, { approvers: [ben] }, { children, viewport: PHONE });
  await untilSteady(button(tab, "Approve"));
  await stopClock(tab);

  await tab.getByLabel("note").pressSequentially("Fine");
  await button(tab, "Approve").scrollIntoViewIfNeeded();
  await page.mouse.click(...(await centreOf(button(tab, "Approve"))));

  await tab.getByText("You chose “Approve”").waitFor();
});
