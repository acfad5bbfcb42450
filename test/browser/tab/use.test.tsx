import { expect, test } from "vitest";
import { approvalsTab } from "#engine/tab/index.ts";
import { askedInTab, mentioned } from "#engine/tab/test-support.tsx";
import { Button, Field, Header, Image, Input, Markdown, Raw, Select, Text } from "#kit";
import { startTeams } from "#kit/testing";
import { bot } from "../../../templates/bot/src/bot.tsx";
import { tabPage } from "../../support/project.ts";
import { ana, ben, cy } from "../../support/teams.tsx";
import { button, DESKTOP, expectFocusOn, expectUsable, newPage, openInTeams, PHONE, TAB } from "./host.ts";

test("an approver on a phone fills in a request and answers it with the keyboard alone", async () => {
  const children = [
    <Input name="amount" label="Amount" type="number" required />,
    <Select name="kinds" label="Kinds" multi options={["Food, drink", "Travel"]} value={["Travel"]} />,
    <Select name="centre" options={["Sales", "Support"]} value="Support" />,
  ];
  const { teams, chat, answers } = await askedInTab({ approvers: [mentioned(ben)] }, { children });
  const { page, tab } = await openInTeams(teams, ben, { viewport: PHONE });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await button(tab, "Deploy?").waitFor();

  // The frame runs in a process of its own, and a key pressed before the focus gets there goes to the host.
  await press("Tab");
  await expectFocusOn(button(tab, "Name a stand-in"));
  await press("Tab");
  await expectFocusOn(tab.getByRole("tab", { name: "Waiting for me" }));
  await press("ArrowLeft");
  await expectFocusOn(tab.getByRole("tab", { name: "History", exact: true, selected: true }));
  await press("Home");
  await expectFocusOn(tab.getByRole("tab", { name: "Waiting for me", selected: true }));
  await button(tab, "Deploy?").waitFor();
  await press("Tab", "Tab", "Tab", "Tab", "Enter");
  await tab.getByLabel("Amount").waitFor();
  await expectFocusOn(tab.getByRole("region", { name: "Request" }));
  await press("Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "Enter");
  // The required field is empty, so the focus goes back to it. Enter there must not approve.
  await expectFocusOn(tab.getByLabel("Amount"));
  await press("7", "Enter", "Tab", "Space", "Tab", "Tab", "Tab");
  await expectFocusOn(button(tab, /^Approve$/));
  expect(answers).toEqual([]);
  await press("Enter");

  await expectFocusOn(tab.getByRole("alert").filter({ hasText: "You chose “Approve”" }));
  await teams.settle();
  expect(answers).toMatchObject([
    { via: "tab", fields: { amount: 7, kinds: ["Food, drink", "Travel"], centre: "Support" } },
  ]);
  expect(chat.lastCard.buttons).toEqual([]);
  await expectUsable(tab, "answered-phone");
  await button(tab, "Back").press("Enter");
  await tab.getByText("You’re all caught up").waitFor();
});

test("a card's link opens its request, which stays current, keeps what is typed, and links back", async () => {
  const children = <Input name="note" value="Prefilled" />;
  const { teams, chat, id } = await askedInTab({ approvers: [ben, cy] }, { children });
  const card = chat.lastCard;
  const { page, tab, state } = await openInTeams(teams, ben, { subEntityId: id });
  await tab.getByLabel("note").fill("Half a thought");

  await chat.say("A second request");
  await button(tab, "A second request").waitFor();
  state.isDown = true;
  await tab.getByText("This request may be out of date").waitFor();
  await expectUsable(tab, "offline");
  state.isDown = false;
  await tab.getByText("This request may be out of date").waitFor({ state: "detached" });
  expect(await tab.getByLabel("note").inputValue()).toBe("Half a thought");

  await card.click("Reject", { as: cy, fields: { note: "Not on a Friday" } });
  await tab.getByText("Not on a Friday").waitFor();
  expect(await button(tab, /^Approve$/).count()).toBe(0);
  await button(tab, "Show in chat").click();
  const opened = () => page.evaluate(() => window.received.find(({ func }) => func === "executeDeepLink")?.args[0]);
  await expect.poll(opened).toContain(`/${card.id}?`);
});

test("a requester pages back to an old request and cancels it, and a bystander is told it is not theirs", async () => {
  const { teams, chat, id, answers } = await askedInTab({ approvers: [ben] });
  for (let count = 0; count < 20; count++) await chat.say(`Later ${count}`);
  const { tab } = await openInTeams(teams, ana);

  await tab.getByRole("tab", { name: "Sent" }).click();
  await button(tab, "Later 0").waitFor();
  expect(await button(tab, "Deploy?").count()).toBe(0);
  for (const name of ["Show more", "Deploy?", "Cancel request"]) await button(tab, name).click();
  await expectUsable(tab, "cancelling");
  await button(tab, "Yes, cancel it").click();
  await tab.getByText("The request is cancelled.").waitFor();
  await teams.settle();
  expect(answers).toMatchObject([{ status: "cancelled", by: ana }]);

  const bystander = await openInTeams(teams, cy, { subEntityId: id });
  await bystander.tab.getByText("This request isn’t available").waitFor();
  await expectUsable(bystander.tab, "not-available");
});

test("what people wrote stays text, and a request too long for its card is shown whole", async () => {
  const markup = '<img src=x onerror="alert(1)"></script>**bold** [link](https://example.com)';
  const children = [
    <Header>{markup}</Header>,
    <Field label={markup}>{markup}</Field>,
    <Markdown>
      **Kept** {"<b>html</b> [bad](javascript:alert(1)) ![i](https://example.com/i.png) "}
      <Text>{markup}</Text>
    </Markdown>,
    <Image url="https://example.com/receipt.png" alt="receipt" />,
    <Raw element={{ type: "TextBlock", text: "raw" }} />,
    <Text>{`${"x".repeat(40_000)} The end.`}</Text>,
    <Input name="note" label={markup} />,
    <Button url="https://example.com/more">More</Button>,
  ];
  const { teams, chat, id } = await askedInTab({ approvers: "anyone" }, { children });
  expect(chat.lastCard.text).not.toContain("The end.");
  await chat.lastCard.click("Approve", { as: { ...ben, name: markup }, fields: { note: markup } });
  const { tab } = await openInTeams(teams, ana, { subEntityId: id, viewport: PHONE });

  await tab.getByText("The end.").waitFor();

  expect(await tab.locator(".history").getByText(markup).count()).toBe(3);
  expect(await tab.getByRole("heading", { name: markup }).count()).toBe(1);
  expect(await tab.locator("#app :is(img, script, b)").count()).toBe(0);
  expect(await tab.locator(".card strong").allInnerTexts()).toEqual(["Kept"]);
  const links = await tab.locator("a").evaluateAll((all) => all.map(({ href }) => href));
  expect(links).toEqual(["https://example.com/receipt.png", "https://example.com/more"]);
  await tab.getByText("shows only on its card").waitFor();
  await expectUsable(tab, "markup");
});

test("only Microsoft's hosts can frame the page, and on its own it points to Teams", async () => {
  const { teams } = await askedInTab();

  const framed = await openInTeams(teams, ana, { origin: "https://teams.cloud.microsoft" });
  await button(framed.tab, "Deploy?").waitFor();
  const elsewhere = await openInTeams(teams, ana, { origin: "https://teams.microsoft.com.test" });
  await expect.poll(() => elsewhere.tab.url()).toMatch(/^chrome-error:/);

  await elsewhere.page.goto(TAB);
  await elsewhere.page.getByText("Open this page in Teams").waitFor();
  await expectUsable(elsewhere.page.mainFrame(), "outside-teams");
});

test("with no credentials, a developer switches person in an ordinary browser", async () => {
  const teams = await startTeams(bot, { extensions: [approvalsTab({ page: tabPage })] });
  const page = await newPage(DESKTOP, { colorScheme: "dark" });
  await page.goto(`${teams.app.url}/tab`);
  await page.getByText("No requests yet").waitFor();
  await expectUsable(page.mainFrame(), "local-empty");

  const chat = teams.groupChat(ana, ben);
  await chat.say("approve deploy 7", { mention: [ben] });
  await page.getByText("You’re all caught up").waitFor();
  await page.getByLabel("View as").selectOption({ label: "Ben" });
  await button(page, "deploy 7").click();
  await page.getByLabel("Comment").fill("Ship it");
  await expectUsable(page.mainFrame(), "local");
  await button(page, /^Approve$/).click();

  await expect.poll(() => chat.lastMessage.text).toBe("Approved: deploy 7");
  expect(chat.lastCard.text).toMatch(/Ben chose.*Ship it/s);
});
