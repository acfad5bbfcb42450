// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how a card's template binds data
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { defineAction, importCard, Raw, renderAdaptiveCard } from "#kit";
import { ofType, paragraphsOf } from "../../../../test/kit/renderer/inspect.ts";
import { ana, ask, asked, ben, botOf, cy, operator, start } from "../../../../test/support/teams.tsx";
import { plainTextOf } from "../text.ts";
import { toTree } from "../tree.ts";

const cardOf = (body: object[], actions: object[] = []) => ({ type: "AdaptiveCard", version: "1.5", body, actions });
const text = (text: string, more = {}) => ({ type: "TextBlock", text, ...more });
const submit = (title: string, more = {}) => ({ type: "Action.Submit", title, ...more });
const cell = (content: string) => ({ type: "TableCell", items: [text(content)] });

const template = cardOf(
  [
    text("Order for ${buyer}", { size: "Large" }),
    text("**Note:** ${note}"),
    text("Urgent", { $when: "${total > 1000}" }),
    { type: "FactSet", facts: [{ title: "Total:", value: "${formatNumber(total, 2)} EUR" }] },
    {
      type: "Table",
      rows: [
        { type: "TableRow", cells: [cell("Item"), cell("Count")] },
        { type: "TableRow", $data: "${lines}", cells: [cell("${item}"), cell("${count}")] },
      ],
    },
    { type: "Container", id: "terms", isVisible: false, items: [text("No returns")] },
    text("Never shown", { isVisible: false }),
    { type: "Input.Number", id: "limit", label: "Limit", value: "${limit}", max: "${total}", isRequired: true },
    { type: "Input.Text", id: "value", label: "Cost centre", regex: "^CC\\d+$", errorMessage: "Write it as CC12" },
  ],
  [
    { type: "Action.Execute", title: "Approve", verb: "approve", style: "positive" },
    {
      type: "Action.ShowCard",
      title: "Reject",
      card: cardOf(
        [{ type: "Input.Text", id: "why", label: "Why", isRequired: true }],
        [submit("Send", { data: { action: "reject", total: "${total}" } })],
      ),
    },
    { type: "Action.ToggleVisibility", title: "Terms", targetElements: ["terms"] },
    { type: "Action.OpenUrl", title: "Shop", url: "https://example.com/${buyer}" },
  ],
);
const data = {
  buyer: "Ana",
  note: "For the lab",
  total: 80,
  lines: [
    { item: "Cable", count: 2 },
    { item: "Hub", count: 1 },
  ],
};
const Order = await importCard<typeof data>(template, { buttons: { Reject: { rejects: true } } });

describe("a request with a Designer card", () => {
  test("goes out in the envelope, is checked on the server, settles and is audited", async () => {
    const { teams, chat, card, answers } = await asked({}, <Order data={data} />);
    const ckActionId = expect.stringMatching(/^ck:/);
    expect(ofType(card.card, "Action.")).toEqual([
      { type: "Action.Submit", title: "Approve", style: "positive", data: { ckActionId, value: "approve" } },
      { type: "Action.Submit", title: "Reject: Send", data: { ckActionId, value: { action: "reject", total: 80 } } },
      { type: "Action.OpenUrl", title: "Shop", url: "https://example.com/Ana" },
    ]);

    await card.click("Approve", { fields: { limit: 81, value: "xCC1" } });
    expect(chat.lastMessage.text).toContain(
      "Limit must be 80 or less. Cost centre is not in the right format. Write it as CC12.",
    );
    await card.click("Approve", { fields: { limit: 80, value: "CC1" } });

    expect(answers).toMatchObject([{ value: "approve", fields: { limit: 80, value: "CC1" } }]);
    expect(card.buttons).toEqual(["Shop"]);
    expect(ofType(card.card, "Input.")).toEqual([]);
    const audit = (await operator(teams, "audit")).stdout;
    for (const shown of ["Order for Ana", "Total: 80.00 EUR", "Cable | 2", "Hub | 1", "No returns"])
      expect(audit).toContain(shown);
    expect(audit).not.toMatch(/Urgent|Never shown/);
  });

  test("a button in a ShowCard needs that card's fields, also from a later voter and after a restart", async () => {
    const { teams, chat, card, answers } = await asked({ approvers: [ben, cy], needed: 2 }, <Order data={data} />);
    await card.click("Approve", { as: ben, fields: { limit: 5 } });
    await teams.restart();

    await card.click("Reject: Send", { as: cy });
    expect(chat.lastMessage.text).toContain("Nothing was submitted. Why is required.");
    await card.click("Reject: Send", { as: cy, fields: { why: "Too dear" } });

    expect(answers).toMatchObject([{ value: { action: "reject" }, fields: { why: "Too dear" } }]);
  });

  test("is answered by text", async () => {
    const { teams, answers } = await ask({}, <Order data={data} />);
    const chat = teams.chat("conversation-1", "personal", [ana], "sms");
    await chat.say("go");
    const [, code] = /Approve ([0-9A-F]{6})/.exec(chat.lastMessage.text) ?? [];

    await chat.say(`Approve ${code}\nLimit: 7`);

    expect(answers).toMatchObject([{ value: "approve", fields: { limit: 7 } }]);
  });
});

test("a posted card sends its clicks to an action, with each kind of input typed", async () => {
  const heard: unknown[] = [];
  const save = defineAction("save", z.string(), ({ value, fields }) => void heard.push({ value, fields }));
  const choices = [
    { title: "None", value: "" },
    { $data: "${sites}", title: "${$data}", value: "${$index}" },
  ];
  const Form = await importCard(
    `\uFEFF${JSON.stringify(
      cardOf(
        [
          { type: "Input.Text", id: "secret", style: "Password", isRequired: true },
          { type: "Input.Date", id: "day", value: "2027-01-04" },
          { type: "Input.Time", id: "at", value: "09:30" },
          { type: "Input.Toggle", id: "agreed", title: "Agreed", valueOn: "Y", value: "Y" },
          { type: "Input.ChoiceSet", id: "sites", isMultiSelect: true, value: "0,399", choices },
          { type: "Input.ChoiceSet", id: "who", "choices.data": { dataset: "graph.microsoft.com/users" } },
          {
            type: "Container",
            items: [text("Skip")],
            selectAction: { type: "Action.Submit", associatedInputs: "None" },
          },
        ],
        [submit("Save", { id: "save" })],
      ),
    )}`,
  );
  const sites = Array.from({ length: 400 }, (_, n) => `Site ${n}`);
  const bot = botOf(async ({ thread }) => void (await thread.post(<Form data={{ sites }} onClick={save} />)), {
    actions: [save],
  });
  const chat = (await start(bot)).groupChat(ana);
  await chat.say("go");

  await chat.lastCard.click("Save");
  expect(chat.lastMessage.text).toContain("secret is required");
  await chat.lastCard.click("Save", { fields: { secret: "s" } });
  await chat.lastCard.click("Skip");

  const fields = { day: "2027-01-04", at: "09:30", agreed: true, sites: ["0", "399"] };
  expect(heard).toEqual([
    { value: "save", fields: { ...fields, secret: "s" } },
    { value: "Skip", fields },
  ]);
  expect(ofType(chat.lastCard.card, "Data.Query")).toHaveLength(2);
});

test("bound data stays text, and the author's Markdown stays Markdown", async () => {
  const typed = "[pay](https://example.com) **now** {{DATE(2027-01-04T00:00:00Z)}} ${secret}";
  const Card = await importCard(
    cardOf([
      text("${typed}"),
      text("From `${typed}` {x}"),
      text("**From:** ${typed}"),
      { type: "FactSet", facts: [{ title: "_Why_", value: "${typed}" }] },
      { type: "Container", items: "${elements}" },
      { type: "Badge", text: "${typed}" },
    ]),
  );
  const card = renderAdaptiveCard(<Card data={{ typed, secret: "leaked", elements: [text(typed)] }} />);

  expect(paragraphsOf(card)).toEqual([typed, `From \`${typed}\` {x}`, typed, typed]);
  const parsed = [...ofType(card, "TextBlock"), ...ofType(card, "Badge")].map(({ text }) => text);
  expect(parsed).toEqual([expect.stringMatching(/^\*\*From:\*\* /), "_Why_", expect.stringContaining("pay")]);
  expect(parsed.join()).not.toMatch(/\]\(|\*\*now|\{\{|leaked/);
});

test("expressions may hold braces and quotes, and may allow for what is missing", async () => {
  const Card = await importCard(
    cardOf([text("${if(note, note, 'no } note')}, ${zero}"), text("${note}", { $when: "${exists(note)}" })]),
  );
  expect(plainTextOf(<Card data={{ zero: 0 }} />)).toBe("no } note, 0");
});

test("the same data gives the same tree from a second import, as after a restart", async () => {
  const Again = await importCard<typeof data>(template, { buttons: { Reject: { rejects: true } } });
  expect(JSON.stringify(<Again data={data} />)).toBe(JSON.stringify(<Order data={data} />));
});

test.each<[object | string, string]>([
  ["./order.json", "not its file's name"],
  [{ attachments: [] }, '"AdaptiveCard"'],
  [cardOf([text("${total")]), "never closed"],
  [cardOf([text("${1 +}")]), "template cannot be read"],
  [cardOf([text("At ${utcNow()}")]), "would change the card"],
  [cardOf([text("Pay ${amount}")]), "${amount}, which its `data` lacks"],
  [cardOf([text("Pay ${formatNumber(amount, 2)}")]), "does not fit its template"],
  [cardOf([], [submit("Go", { data: { id: "${id}" } })]), "${id}, which its `data` lacks"],
  [cardOf([{ type: "Input.Number", id: "n", max: "${most}" }]), 'the data lacks "most"'],
  [cardOf([{ type: "Input.Text" }]), "has no `id`"],
  [cardOf([{ type: "Input.Text", id: "key", isVisible: false }]), "always hidden"],
  [cardOf([{ type: "Input.Rating", id: "stars" }]), "cannot check"],
  [cardOf([{ type: "Input.ChoiceSet", id: "c", "choices.data": { dataset: "mine" } }]), "could not be checked"],
  [cardOf([], [submit("Yes", { data: { id: 1 } }), submit("No", { data: { id: 1 } })]), "could not tell them apart"],
])("mistake %# is explained", async (json, explanation) => {
  await expect(importCard(json).then((Card) => <Card />)).rejects.toThrow(explanation);
});

test("a misspelt button is refused at once", async () => {
  await expect(importCard(template, { buttons: { reject: { rejects: true } } })).rejects.toThrow(
    /no button "reject". It has: .*Reject/,
  );
});

test("a whole card is pointed to importCard", () => {
  expect(() => <Raw element={{ type: "AdaptiveCard", body: [] }} />).toThrow("importCard");
  expect(() => toTree(template as never)).toThrow("importCard");
});
