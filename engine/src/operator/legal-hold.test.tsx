import { expect, test } from "vitest";
import { Button, Image, Input, Raw } from "#kit";
import { ana, asked, ben, operator, YesNo } from "../../../test/support/teams.tsx";

test("the trail holds all that a card showed", async () => {
  const { teams } = await asked(
    {},
    <YesNo>
      <Raw element={{ type: "FactSet", facts: [{ title: "Amount", value: "9000" }] }} />
      <Image url="https://example.com/scan.png" alt="Scan" />
      <Input name="iban" value="DE02" />
      <Button url="https://example.com/invoice/77">Invoice</Button>
    </YesNo>,
  );

  const [{ detail }] = (await operator(teams, "audit")).rows();

  expect(detail.text).toMatch(/Deploy\?.*9000.*scan\.png.*Invoice: https:\/\/example.com\/invoice\/77/s);
  expect(detail).toMatchObject({ buttons: ["Approve", "Reject"], form: [{ name: "iban", value: "DE02" }] });
});

test("a legal hold keeps what was decided on from erasure and retention, until it is released", async () => {
  const { teams, card } = await asked({ approvers: [ben] }, <YesNo text="Pay Ana 9000?" />);
  await card.click("Approve", { as: ben });
  expect((await operator(teams, "legal-hold", "on")).stderr).toContain("--reason");
  await operator(teams, "legal-hold", "on", "--reason", "Case 12");
  await teams.restart();

  const [kept] = (await operator(teams, "erase", ana.id)).rows();
  await teams.advance("31d");

  expect(kept).toMatchObject({ runs: 0, held: { runs: 1 }, note: expect.stringContaining("Case 12") });
  expect((await operator(teams, "legal-hold")).stdout).toContain("Case 12");
  expect((await operator(teams, "audit")).stdout).toContain("Pay Ana 9000?");
  expect((await operator(teams, "runs", "--status", "all")).rows()).toHaveLength(1);

  await operator(teams, "legal-hold", "off");
  await teams.advance("1d");
  expect((await operator(teams, "runs", "--status", "all")).rows()).toEqual([]);
  await operator(teams, "erase", ana.id);

  const { stdout } = await operator(teams, "audit");
  expect(stdout).not.toMatch(/9000\?|Ana/);
  expect(stdout).toMatch(/legal-hold-placed.*legal-hold-released/s);
});
