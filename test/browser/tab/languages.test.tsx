import { expect, test } from "vitest";
import { Input } from "#kit";
import { askedInTab } from "../../../engine/src/tab/test-support.tsx";
import { ben } from "../../support/teams.tsx";
import { button, openInTeams } from "./host.ts";

test("the tab is in the language of Teams, with its numbers, whatever the browser's and the requester's", async () => {
  const children = <Input name="amount" label="Betrag" type="number" decimals={2} value={12.5} max={5000} />;
  const { teams, id, answers } = await askedInTab({ approvers: [ben] }, { children });
  const { tab } = await openInTeams(teams, ben, { subEntityId: id, locale: "de-de" });
  const field = tab.getByLabel("Betrag");

  expect(await field.inputValue()).toBe("12,5");
  expect(await tab.evaluate(() => [document.documentElement.lang, document.title])).toEqual(["de", "Genehmigungen"]);
  await tab.getByRole("tab", { name: "Wartet auf mich" }).waitFor();

  for (const [typed, refusal] of [
    ["1.234", "1.234 ist zweideutig. Schreiben Sie 1234 oder 1,2340."],
    ["9999", "Betrag darf höchstens 5.000 sein."],
  ]) {
    await field.fill(typed);
    await button(tab, "Approve").press("Enter");
    await tab.getByRole("alert").getByText(refusal).waitFor();
  }
  await field.fill("1.234,50");
  await button(tab, "Approve").press("Enter");
  await tab.getByText("Sie haben „Approve“ gewählt.").waitFor();
  await teams.settle();

  expect(answers).toMatchObject([{ fields: { amount: 1234.5 } }]);
  await tab.getByRole("definition").getByText("1.234,50").waitFor();
});
