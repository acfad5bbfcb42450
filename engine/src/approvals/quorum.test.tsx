import { expect, test } from "vitest";
import { Input, Select, Text } from "#kit";
import { ana, answered, ask, asked, ben, botOf, cy, dee, operator, YesNo } from "../../../test/support/teams.tsx";
import * as requests from "../store/requests.ts";
import { settle } from "./endings.ts";
import { relist } from "./listings.ts";

const rule = { approvers: [ben, cy, dee], needed: 2 };
const inputs = [
  <Input name="amount" label="Amount" type="number" required />,
  <Select name="to" label="To" options={[{ label: "The customer", value: "customer" }, "Cy"]} />,
  <Input name="iban" label="IBAN" />,
  <Input name="urgent" label="Urgent" type="toggle" />,
  <Input name="comment" label="Comment" />,
];
const form = <YesNo>{inputs}</YesNo>;
const first = { amount: 10, to: "customer", urgent: true };

test("later voters see the first voter's values, and the answer holds only what all gave", async () => {
  const { teams, card, answers } = await asked(rule, form);

  await card.click("Approve", { as: ben, fields: { ...first, comment: "Checked" } });
  expect(card.text).toMatch(/Amount.*10.*To.*The customer.*IBAN.*\(left blank\).*Urgent.*Yes/s);
  expect(JSON.stringify(card.card).match(/"Input\.\w+"/g)).toEqual(['"Input.Text"']);
  await card.click("Approve", { as: cy, fields: { comment: "Me too" } });

  expect(answered(answers[0]).fields).toEqual(first);
  expect(answered(answers[0]).votes).toMatchObject([
    { fields: { comment: "Checked" } },
    { fields: { ...first, comment: "Me too" } },
  ]);
  expect(card.text.match(/Amount/g)).toHaveLength(1);
  expect((await operator(teams, "audit")).rows()).toContainEqual(
    expect.objectContaining({ detail: expect.objectContaining({ fields: { ...first, comment: "Me too" } }) }),
  );
});

test.each([
  [{ ...first, amount: 9000 }, "Amount: 10"],
  [{ ...first, iban: "DE02" }, "IBAN: (left blank)"],
  [{ amount: 10, urgent: true }, "To: The customer"],
  [{ amount: 10, to: "customer" }, "Urgent: Yes"],
])("%j on a stale card is refused", async (fields, agreed) => {
  const { chat, card, answers } = await asked(rule, form);
  const stale = card.clickOn("Approve", { as: cy, fields });
  await card.click("Approve", { as: ben, fields: first });

  await chat.send(stale);

  expect(answers).toEqual([]);
  expect(chat.lastMessage.text).toContain(`Ben has agreed to other values (${agreed})`);
});

test("other values are refused beside the new button too, and the very same ones count from a stale card", async () => {
  const { chat, card, answers } = await asked(rule, form);
  const stale = card.clickOn("Approve", { as: dee, fields: first });
  await card.click("Approve", { as: ben, fields: first });

  await card.click("Approve", { as: cy, fields: { amount: 9000 } });
  expect(answers).toEqual([]);
  await chat.send(stale);

  expect(answers).toMatchObject([{ by: dee, fields: first }]);
});

test("a rejection holds what the person who rejected wrote, and nothing else", async () => {
  const { card, answers } = await asked(rule, form);
  await card.click("Approve", { as: ben, fields: first });

  await card.click("Reject", { as: cy, fields: { comment: "Too much" } });

  expect(answered(answers[0]).fields).toEqual({ comment: "Too much" });
});

test("a typed answer to the earlier message does not agree to values that came later", async () => {
  const { teams, answers } = await ask({ approvers: "anyone", needed: 2 }, <YesNo>{inputs[2]}</YesNo>);
  const chat = teams.chat("texts", "groupChat", [ana, ben, cy], "sms");
  await chat.say("go");
  const code = /Approve (\w{6})/.exec(chat.lastMessage.text)?.[1];
  await chat.send({ text: `Approve ${code}\nIBAN: DE02`, from: ben });
  expect(chat.lastMessage.text).toMatch(/IBAN: DE02.*2\. Reject.*3\. Approve as shown/s);

  for (const option of ["1", "Approve"]) await chat.send({ text: `${option} ${code}`, from: cy });
  expect(answers).toEqual([]);
  await chat.send({ text: `Approve as shown ${code}`, from: cy });

  expect(answers).toMatchObject([{ fields: { iban: "DE02" } }]);
});

test("the dialog behind a shortened card shows the bound values", async () => {
  const { card, answers } = await asked(rule, [<YesNo>{inputs}</YesNo>, <Text>{"word ".repeat(8000)}</Text>]);
  await card.click("Approve", { as: ben, fields: first });

  const dialog = await card.openDialog("Show all", { as: cy });
  expect(dialog.text).toContain("Amount: 10");
  await dialog.submit("Approve");

  expect(answered(answers[0]).fields).toEqual(first);
});

test("of the differing votes that 0.1.0 stored, only those for the first values count", async () => {
  const { teams, chat, card, answers } = await asked({ ...rule, needed: 3 }, form);
  const id = card.clickOn("Approve").value.ckActionId.split(":")[1];
  const vote = { title: "Approve", value: "yes", at: new Date().toISOString(), via: "card" } as const;
  const votes = [
    { ...vote, by: ben, fields: { amount: 10, urgent: false } },
    { ...vote, by: cy, fields: { amount: 9000, urgent: false } },
  ];
  await teams.app.runtime.kernel.db.transaction(async (tx) => {
    const request = await requests.lock(tx, id);
    if (!request) return;
    await requests.save(tx, { ...request, votes });
    await relist(tx, request, { ...request, votes });
  });

  await card.click("Approve", { as: dee, fields: { amount: 9000 } });
  expect(chat.lastMessage.text).toContain("Amount: 10");
  expect(card.text).toContain("1 of 3 agreed: Ben.");
  await card.click("Approve", { as: dee });
  expect(answers).toEqual([]);
  await card.click("Approve", { as: cy });

  expect(answers).toMatchObject([{ fields: { amount: 10 }, votes: [{ by: ben }, { by: dee }, { by: cy }] }]);
});

test("an answer that 0.1.0 reached with different values is asked for again", async () => {
  const { teams, bot, chat, card, answers } = await asked(rule, form);
  // After a deployment, the kit replays as production does.
  await teams.restart(botOf(async () => {}));
  await teams.restart(bot);
  const id = card.clickOn("Approve").value.ckActionId.split(":")[1];
  const vote = { title: "Approve", value: "yes", at: new Date().toISOString(), via: "card" } as const;
  const last = { ...vote, by: cy, fields: { amount: 9000 } };
  const answer = { ...last, status: "answered" as const, votes: [{ ...vote, by: ben, fields: { amount: 10 } }, last] };
  const { kernel } = teams.app.runtime;

  await kernel.db.transaction(async (tx) => {
    const request = await requests.lock(tx, id);
    if (request) await settle(kernel, tx, request, answer);
  });
  await teams.settle();

  expect(answers).toEqual([]);
  expect(chat.lastCard.text).toContain("0 of 2 agreed");
});
