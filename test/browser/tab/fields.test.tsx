import { expect, test } from "vitest";
import { importCard } from "#kit";
import { askedInTab } from "../../../engine/src/tab/test-support.tsx";
import { ben } from "../../support/teams.tsx";
import { button, openInTeams, untilSteady } from "./host.ts";

test("a Designer card's time, pattern, long list and people are answered in the tab", async () => {
  const choices = Array.from({ length: 400 }, (_, n) => ({ title: `Site ${n}`, value: `s${n}` }));
  const Form = await importCard({
    type: "AdaptiveCard",
    body: [
      { type: "TextBlock", text: "A **planned** outage" },
      { type: "Input.Time", id: "at", label: "Starts" },
      { type: "Input.Text", id: "ticket", label: "Ticket", regex: "^CHG\\d+$" },
      { type: "Input.ChoiceSet", id: "sites", label: "Sites", isMultiSelect: true, choices },
      {
        type: "Input.ChoiceSet",
        id: "owner",
        label: "Owner",
        "choices.data": { dataset: "graph.microsoft.com/users" },
      },
    ],
  });
  const { teams, id, answers } = await askedInTab({ approvers: [ben] }, { children: <Form /> });
  const { tab } = await openInTeams(teams, ben, { subEntityId: id });
  const approve = async () => {
    await button(tab, /^Approve$/).scrollIntoViewIfNeeded();
    await untilSteady(button(tab, /^Approve$/));
    await button(tab, /^Approve$/).click();
  };

  await tab.locator("strong", { hasText: "planned" }).waitFor();
  await tab.getByLabel("Search Sites").fill("site 399");
  await tab.getByRole("checkbox", { name: /^Site/ }).check();
  await tab.getByLabel("Starts").fill("09:30");
  await tab.getByLabel(/^Owner/).fill(ben.aadObjectId);
  await tab.getByLabel("Ticket").fill("12");
  await approve();
  await tab.getByText("Ticket is not in the right format").waitFor();
  await tab.getByLabel("Ticket").fill("CHG12");
  await approve();
  await tab.getByText("You chose “Approve”").waitFor();

  await teams.settle();
  expect(answers).toMatchObject([
    { fields: { at: "09:30", ticket: "CHG12", sites: ["s399"], owner: ben.aadObjectId } },
  ]);
});
