import { expect, test } from "vitest";
import { Chart, Input } from "#kit";
import { askedInTab } from "../../../engine/src/tab/test-support.tsx";
import { ben } from "../../support/teams.tsx";
import { button, DESKTOP, expectUsable, openInTeams, PHONE } from "./host.ts";

async function open(children, viewport = DESKTOP) {
  const asked = await askedInTab({ approvers: [ben] }, { children });
  return { ...asked, ...(await openInTeams(asked.teams, ben, { subEntityId: asked.id, viewport })) };
}

const numberFields = (typed) => typed.map((_, index) => <Input name={`n${index}`} type="number" />);
const field = (tab, index) => tab.getByLabel(`n${index}`, { exact: true });

async function typeAll(tab, typed) {
  for (const [index, text] of typed.entries()) await field(tab, index).pressSequentially(text);
}

const CLEAR = [
  ["12,50", 12.5],
  ["12.50", 12.5],
  ["1250", 1250],
  ["1.250,00", 1250],
  ["1,250.00", 1250],
  ["1 250", 1250],
  ["1\u202f250,125", 1250.125],
  ["1'250.5", 1250.5],
  ["1.250.000", 1_250_000],
  ["0,125", 0.125],
  ["1234.567", 1234.567],
  ["1.1250", 1.125],
  [" −,5 ", -0.5],
];

test("a number that can mean only one thing is read as that, and the card's own value is left alone", async () => {
  const typed = CLEAR.map(([text]) => text);
  const { tab, teams, answers } = await open([numberFields(typed), <Input name="rate" type="number" value={1.125} />]);

  await typeAll(tab, typed);
  await button(tab, /^Approve$/).click();

  await tab.getByText("You chose “Approve”").waitFor();
  await teams.settle();
  const expected = Object.fromEntries(CLEAR.map(([, value], index) => [`n${index}`, value]));
  expect(answers[0].fields).toEqual({ ...expected, rate: 1.125 });
});

const UNCLEAR = [
  ["1,250", "1,250 can be read in two ways. Write 1250 or 1.25."],
  ["-1.125", "-1.125 can be read in two ways. Write -1125 or -1.1250."],
  ["1250,000", "1250,000 can be read in two ways. Write 1250000 or 1250.00."],
  ["0.12345678901234567891", "Write at most 15 digits, such as 1250.75."],
  ...["1e3", "12 50", "1,2,3", "1.250.00", "1,250 000", "5k", "€12", "0x10", "12-", "(12)", "-", "1½"].map((text) => [
    text,
    "Write a number, such as 1250 or 12.50.",
  ]),
];

test("any other number is refused with an example, and a rejection goes without it", async () => {
  const typed = UNCLEAR.map(([text]) => text);
  const { tab, teams, answers } = await open(numberFields(typed));

  await typeAll(tab, typed);
  await button(tab, /^Approve$/).click();

  const shown = await tab
    .locator(".card input")
    .evaluateAll((all) => all.map((one) => [one.value, one.validationMessage]));
  expect(shown).toEqual(UNCLEAR);
  await button(tab, "Reject").click();
  await tab.getByText("You chose “Reject”").waitFor();
  await teams.settle();
  expect(answers.map(({ title, fields }) => [title, fields])).toEqual([["Reject", {}]]);
});

test("a refused number can be corrected, and must still be within its limits", async () => {
  const { tab, teams, answers } = await open(<Input name="amount" type="number" min={0} max={100} />);
  const approve = async (text) => {
    await tab.getByLabel("amount").fill(text);
    await button(tab, /^Approve$/).click();
  };

  await approve("1,250");
  await approve("1250");
  await tab.getByText("amount must be 100 or less").waitFor();
  await approve("1,25");

  await tab.getByText("You chose “Approve”").waitFor();
  await teams.settle();
  expect(answers).toMatchObject([{ fields: { amount: 1.25 } }]);
});

test.each([
  ["desktop", DESKTOP],
  ["phone", PHONE],
])("on a %s, a chart draws a loss to the left of its zero line, and names its axes", async (name, viewport) => {
  const points = (...values) => values.map((value, index) => ({ label: `Q${index + 1}`, value }));
  const charts = [
    <Chart title="Profit" xAxisTitle="Quarter" yAxisTitle="Thousands of euros" data={points(100, -300, 0, 200)} />,
    <Chart title="Only losses" yAxisTitle="€" data={points(-1_250_000.5, -400_000)} />,
    <Chart title="Nothing yet" data={points(0)} />,
  ];
  const { tab } = await open(charts, viewport);
  const profit = tab.getByRole("table", { name: "Profit" });
  await profit.waitFor();

  expect(await profit.getByRole("columnheader").allInnerTexts()).toEqual(["Quarter", "Thousands of euros"]);
  const zero = await profit.locator(".zero").first().boundingBox();
  const bars = await profit
    .locator(".bar")
    .evaluateAll((all) => all.map((bar) => bar.getBoundingClientRect().toJSON()));
  const inHundreds = (x) => Math.round((10 * (x - zero.x)) / bars[0].width) / 10 || 0;
  expect(bars.map(({ left, right }) => [left, right].map(inHundreds))).toEqual([
    [0, 1],
    [-3, 0],
    [0, 0],
    [0, 2],
  ]);
  await expectUsable(tab, `charts-${name}`);
});
