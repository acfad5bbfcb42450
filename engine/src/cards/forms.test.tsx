import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Button, type Content, defineAction, defineDialog, Input, PeoplePicker, Select, Text } from "#kit";
import { ofType } from "../../../test/kit/renderer/inspect.ts";
import { ana, answered, ask, asked, ben, botOf, cy, start } from "../../../test/support/teams.tsx";
import { differenceBetween } from "../approvals/terms.ts";
import { bindControls } from "./buttons.ts";
import { fieldsOf } from "./fields.ts";
import { toTree } from "./tree.ts";
import { readFields } from "./validation.ts";

const claim = [
  <Text>Taxi</Text>,
  <Input name="amount" label="Amount" type="number" decimals={2} min={0} required />,
  <Input name="reason" label="Reason" maxLength={20} />,
  <Button value="yes">Approve</Button>,
  <Button value="no" rejects requires={["reason"]}>
    Reject
  </Button>,
];

describe("a button that requires a field", () => {
  test("is refused without a valid answer there, and needs no other", async () => {
    const { chat, card, answers } = await asked({}, claim);

    await card.click("Reject", { fields: { reason: "  " } });
    expect(chat.lastMessage.text).toContain("Nothing was submitted. Reason is required.");
    await card.click("Reject", { fields: { reason: "x".repeat(21) } });
    expect(chat.lastMessage.text).toContain("Reason must be at most 20 characters.");
    expect(answers).toEqual([]);
    await card.click("Reject", { fields: { reason: "No receipt", amount: "lots" } });

    expect(answers).toMatchObject([{ value: "no" }]);
    expect(answered(answers[0]).fields).toEqual({ reason: "No receipt" });
  });

  test("leaves the field optional for the others, and each label says who needs it", async () => {
    const { card, answers } = await asked({}, claim);
    const labels = ofType(card.card, "Input.").map(({ label }) => label);
    expect(labels).toEqual(["Amount (required for Approve)", "Reason (required for Reject)"]);

    await card.click("Approve", { fields: { amount: "12.5" } });

    expect(answers).toMatchObject([{ value: "yes", fields: { amount: 12.5 } }]);
    expect(card.text).toContain("12.50");
  });

  test("holds for an action, also when another button has the same value", async () => {
    const heard: unknown[] = [];
    const note = defineAction("note", z.undefined(), ({ fields }) => void heard.push(fields));
    const form = [
      <Input name="why" />,
      <Button onClick={note}>Skip</Button>,
      <Button onClick={note} requires={["why"]}>
        Send
      </Button>,
    ];
    const chat = (
      await start(botOf(async ({ thread }) => void (await thread.post(form)), { actions: [note] }))
    ).groupChat(ana);
    await chat.say("go");

    await chat.lastCard.click("Send");
    expect(chat.lastMessage.text).toContain("why is required");
    await chat.lastCard.click("Skip");
    expect(heard).toEqual([{}]);
  });

  test("holds for an answer by text", async () => {
    const { teams, answers } = await ask({}, claim);
    const chat = teams.chat("conversation-1", "personal", [ana], "sms");
    await chat.say("go");
    const [, code] = /Reject ([0-9A-F]{6})/.exec(chat.lastMessage.text) ?? [];
    expect(chat.lastMessage.text).toContain("Reason: (text, required for Reject)");

    await chat.say(`Reject ${code}`);
    expect(chat.lastMessage.text).toContain("Reason is required.");
    await chat.say(`Reject ${code}\nReason: No receipt`);

    expect(answers).toMatchObject([{ value: "no", fields: { reason: "No receipt" }, via: "text" }]);
  });

  test("holds for a later voter, whatever the field is called", async () => {
    const form = [
      <Input name="amount" type="number" />,
      <Select name="ground" options={["Too dear", "Too late"]} />,
      <Button value="yes">Approve</Button>,
      <Button value="no" rejects requires={["ground"]}>
        Reject
      </Button>,
    ];
    const { chat, card, answers } = await asked({ approvers: [ben, cy], needed: 2 }, form);
    await card.click("Approve", { as: ben, fields: { amount: 5 } });
    expect(ofType(card.card, "Input.").map(({ id }) => id)).toEqual(["ground"]);

    await card.click("Reject", { as: cy });
    expect(chat.lastMessage.text).toContain("ground is required.");
    await card.click("Reject", { as: cy, fields: { ground: "Too dear" } });

    expect(answers).toMatchObject([{ value: "no", fields: { ground: "Too dear" } }]);
  });

  test("must name a field of its card", async () => {
    const { chat } = await ask({}, [<Input name="reason" />, <Button requires={["Reason"]}>Reject</Button>]);
    await expect(chat.say("go")).rejects.toThrow('"Reject" requires "Reason", but the card has no field');
  });

  test("is a changed request for a run that waits without it", () => {
    const questionOf = (requires?: string[]) => ({
      shown: "the same card",
      terms: {
        ...bindControls(toTree([<Input name="a" />, <Button requires={requires}>No</Button>]), "id", {
          isRequest: true,
        }),
        rule: { approvers: "anyone" as const, needed: 1 },
        conversation: "chat",
      },
    });
    expect(differenceBetween(questionOf(), questionOf(["a"]))).toContain("a button that it offered has changed");
    expect(differenceBetween(questionOf(["a"]), questionOf())).toBeUndefined();
  });
});

describe("what was typed before a refusal", () => {
  const valuesOn = (card: unknown) => ofType(card, "Input.").map(({ value }) => value);

  test("is put back on a card that only this person can answer", async () => {
    const { card } = await asked({}, claim);
    await card.click("Approve", { fields: { amount: "1.234", reason: "Airport" } });
    expect(valuesOn(card.card)).toEqual([1.234, "Airport"]);
  });

  test("is not put on a card that others may be filling in", async () => {
    const { card } = await asked({ approvers: [ben, cy] }, claim);
    await card.click("Approve", { as: ben, fields: { reason: "Airport" } });
    expect(valuesOn(card.card)).toEqual([undefined, undefined]);
  });
});

const id = "0f8fad5b-d9cb-469f-a165-70867728950e";
const other = id.replace("0f", "1f");
const money = <Input name="x" type="number" decimals={2} />;
const time = <Input name="x" type="time" min="09:00" max="17:00" />;
const ticket = <Input name="x" pattern="CHG-\d+|none" errorMessage="Write it as CHG-123." />;

test.each<[Content, string, unknown]>([
  [money, "19.99", 19.99],
  [money, "1.10", 1.1],
  [money, "0.07", 0.07],
  [money, "9999999999999.99", 9999999999999.99],
  [money, "1.005", /at most 2 decimal places/],
  [money, "1e-7", /at most 2 decimal places/],
  [money, "90071992547409.93", /too many digits/],
  [<Input name="x" type="number" decimals={0} />, "1.5", /whole number/],
  [time, "09:00", "09:00"],
  [time, "17:01", /17:00 or earlier/],
  [time, "9:30", /HH:MM/],
  [time, "24:00", /HH:MM/],
  [ticket, "CHG-12", "CHG-12"],
  [ticket, "CHG-12 and more", /right format\. Write it as CHG-123\.$/],
  [ticket, "or none", /right format/],
  [<PeoplePicker name="x" />, id.toUpperCase(), id],
  [<PeoplePicker name="x" />, "Ben", /picked from the directory/],
  [<PeoplePicker name="x" />, `${id},${other}`, /one person/],
  [<PeoplePicker name="x" multi />, `${id},${other},${id}`, [id, other]],
])("reading %# gives the answer or the problem", (field, sent, expected) => {
  const form = readFields(fieldsOf(toTree(field)), { x: sent });
  if (expected instanceof RegExp) expect(form).toEqual({ ok: false, problems: [expect.stringMatching(expected)] });
  else expect(form).toEqual({ ok: true, fields: { x: expected } });
});

test.each<[Content, string]>([
  [<Input name="x" pattern="a)(b" />, "must be a regular expression"],
  [<Input name="x" pattern={/a/ as never} />, "in a string"],
  [<Input name="x" type="time" min="9:00" />, "as HH:MM"],
  [<Input name="x" type="number" decimals={0.01} />, "whole number from 0 to 8"],
  [<Input name="x" type="password" />, "answers are stored and shown"],
])("mistake %# is explained before anything is asked", async (field, explanation) => {
  const { chat } = await ask({}, [field, <Button>Go</Button>]);
  await expect(chat.say("go")).rejects.toThrow(explanation);
});

describe("a select that searches", () => {
  const options = Array.from({ length: 2000 }, (_, n) => ({ label: `Zürich office ${n}`, value: `site,${n}` }));
  const form = [<Select name="site" options={options} search multi />, <Button value="go">Go</Button>];
  const queryOf = (card: unknown, queryText: string) => ({
    dataset: ofType(card, "Data.Query")[0]?.dataset,
    queryText,
    queryOptions: { skip: 0, top: 15 },
  });

  test("finds options that are not on the card, and takes only those that it has", async () => {
    const { chat, card, answers } = await asked({}, form);

    expect(await chat.invoke("application/search", queryOf(card.card, "1999 zurich"))).toMatchObject({
      type: "application/vnd.microsoft.search.searchResponse",
      value: { results: [{ title: "Zürich office 1999", value: "site%2C1999" }] },
    });
    await card.click("Go", { fields: { site: ["site,2000"] } });
    expect(chat.lastMessage.text).toContain("among the listed options");
    await card.click("Go", { fields: { site: ["site,1999"] } });

    expect(answers).toMatchObject([{ fields: { site: ["site,1999"] } }]);
    expect(card.text).toContain("Zürich office 1999");
  });

  test("finds nothing from another conversation", async () => {
    const { teams, card } = await asked({}, form);
    const reply = await teams.groupChat(ben, cy).invoke("application/search", queryOf(card.card, ""));
    expect(reply?.value.results).toEqual([]);
  });

  test("works in a dialog", async () => {
    const pick = defineDialog("pick", z.undefined(), { title: "Pick", render: () => form, onSubmit() {} });
    const bot = botOf(async ({ thread }) => void (await thread.post(<Button onClick={pick}>Open</Button>)), {
      actions: [pick],
    });
    const chat = (await start(bot)).groupChat(ana);
    await chat.say("go");
    const dialog = await chat.lastCard.openDialog("Open");

    const reply = await chat.invoke("application/search", queryOf(dialog.card, "office"));
    expect(reply?.value.results).toHaveLength(15);
  });
});
