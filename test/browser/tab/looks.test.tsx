import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { startSigned, tokenFor } from "#engine/tab/test-support.tsx";
import {
  Button,
  Cell,
  Chart,
  Context,
  defineBot,
  defineFlow,
  Field,
  Fields,
  Header,
  Image,
  Input,
  Markdown,
  Row,
  Section,
  Select,
  Table,
  Text,
} from "#kit";
import { user } from "#kit/testing";
import { repository } from "../../support/project.ts";
import { gate } from "../../support/teams.tsx";
import { DESKTOP, expectUsable, openInTeams, PHONE } from "./host.ts";

const [ana, ben, cy, dee] = ["Ana", "Ben", "Cy", "Dee"].map(user);

const CARDS = {
  laptop: [<Header>New laptop</Header>, <Text>A replacement for the one with the swollen battery.</Text>],
  leave: [<Header>Leave, 14 to 18 June</Header>, <Text>Five days. Cy covers the on-call week.</Text>],
  access: [<Header>Access to the billing database</Header>, <Text>Read-only, for the quarterly audit.</Text>],
  expense: [
    <Header>Expense claim</Header>,
    <Markdown>Customer visit in **Lisbon**, within the [travel policy](https://example.com/policy).</Markdown>,
    <Table columns={["Item", { header: "Amount", align: "right" }]}>
      {[
        ["Flights", "€286.00"],
        ["Hotel, two nights", "€318.40"],
      ].map((cells) => (
        <Row>
          {cells.map((cell) => (
            <Cell>{cell}</Cell>
          ))}
        </Row>
      ))}
    </Table>,
    <Chart
      title="Travel budget"
      data={[
        { label: "Spent", value: 6200 },
        { label: "Left", value: 3800 },
      ]}
    />,
    <Section style="warning">
      <Text>
        The hotel is{" "}
        <Text bold color="attention">
          above
        </Text>{" "}
        the nightly limit.
      </Text>
    </Section>,
    <Image url="https://example.com/receipt.png" alt="receipt" />,
    <Input name="amount" label="Amount to refund" type="number" value={604.4} required />,
    <Input name="date" label="Pay on" type="date" />,
    <Select name="centre" label="Cost centre" options={["Sales", "Support"]} value="Sales" />,
    <Select name="notify" label="Notify" options={["Finance", "Payroll"]} multi value={["Finance"]} />,
    <Input name="checked" label="I have seen the receipts" type="toggle" />,
    <Context>Paid with the next payroll.</Context>,
  ],
  release: [
    <Header>Deploy checkout 4.2 to production</Header>,
    <Text>Adds saved cards, and fixes the rounding of refunds.</Text>,
    <Fields>
      <Field label="Window">Today, 17:00 to 17:30</Field>
      <Field label="Checks">
        <Text color="good" bold>
          All passed
        </Text>
      </Field>
    </Fields>,
  ],
};

const request = defineFlow("request", z.enum(Object.keys(CARDS)), async ({ input, thread }) => {
  const controls = [
    <Input name="comment" label="Comment" placeholder="Optional" multiline />,
    <Button value="approve" style="primary">
      Approve
    </Button>,
    <Button value="reject" style="danger" rejects>
      Reject
    </Button>,
  ];
  const options = input === "release" ? { approvers: [ben, cy], needed: 2 } : { approvers: [ben] };
  await thread.awaitChoice([CARDS[input], controls], { name: "decision", ...options });
});
const bot = defineBot({ flows: [request] });
bot.onMessage(({ thread, text }) => thread.start(request, text));

async function startBusyTeam() {
  const teams = await startSigned(bot);
  const chat = teams.groupChat(ana, ben, cy, dee);
  await chat.say("laptop", { as: dee });
  await chat.lastCard.click("Approve", { as: ben, fields: { comment: "Order it today." } });
  await chat.say("access", { as: ana });
  await chat.lastCard.click("Reject", { as: ben, fields: { comment: "Please use the reporting replica." } });
  for (const [card, as] of [
    ["access", ana],
    ["leave", dee],
    ["expense", cy],
    ["release", ana],
  ])
    await chat.say(card, { as });
  await chat.lastCard.click("Approve", { as: cy, fields: { comment: "Staging looks good." } });
  return teams;
}

const CANVAS = { default: "rgb(245, 245, 245)", dark: "rgb(31, 31, 31)", contrast: "rgb(0, 0, 0)" };
const canvasOf = (tab) => tab.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
const WIDTHS = { desktop: DESKTOP, phone: PHONE };

test.each(Object.keys(CANVAS).flatMap((theme) => Object.keys(WIDTHS).map((width) => [theme, width])))(
  "lists and requests are usable in the %s theme on a %s",
  async (theme, width) => {
    const { tab } = await openInTeams(await startBusyTeam(), ben, { theme, viewport: WIDTHS[width] });
    const inspect = async (title, name) => {
      await tab.getByRole("button", { name: title }).click();
      await tab.getByRole("heading", { name: title }).waitFor();
      await expectUsable(tab, `${name}-${theme}-${width}`);
      if (process.env.UPDATE_SCREENSHOTS && `${name} ${theme} ${width}` === "request default desktop")
        await tab.page().screenshot({ path: join(repository, "docs/images/tab.png") });
      if (width === "phone") await tab.getByRole("button", { name: "Back" }).click();
    };

    await tab.getByRole("tab", { name: "Waiting for me 4" }).waitFor();
    expect(await canvasOf(tab)).toBe(CANVAS[theme]);
    await expectUsable(tab, `list-${theme}-${width}`);
    await inspect("Deploy checkout", "request");
    await inspect("Expense claim", "form");
    await tab.getByRole("tab", { name: "History" }).click();
    await tab.getByText("New laptop").waitFor();
    await inspect("Access to the billing", "settled");
  },
);

test("the loading, signed-out, error and empty states follow one another, and follow the host's theme", async () => {
  const held = gate();
  const signIn = async () => [false, "resourceDisabled"];
  const teams = await startSigned(bot);
  const { tab, state, changeTheme } = await openInTeams(teams, ben, { signIn });
  const inEachTheme = async (text, name) => {
    await tab.getByText(text).waitFor();
    for (const theme of Object.keys(CANVAS)) {
      await changeTheme(theme);
      await expect.poll(() => canvasOf(tab)).toBe(CANVAS[theme]);
      await expectUsable(tab, `${name}-${theme}`);
    }
  };

  await inEachTheme("resourceDisabled", "signed-out");
  Object.assign(state, { signIn: async () => [true, await tokenFor(ben)], isDown: true });
  await tab.getByRole("button", { name: "Try again" }).click();
  await inEachTheme("The bot did not answer", "error");
  state.isDown = false;
  await inEachTheme("You’re all caught up", "empty");
  state.apiGate = held.pass();
  await tab.getByRole("tab", { name: "Sent" }).click();
  await inEachTheme("Loading…", "loading");
  held.open();
  await tab.getByText("Nothing sent yet").waitFor();
});
