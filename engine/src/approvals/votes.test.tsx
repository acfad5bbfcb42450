import { describe, expect, test } from "vitest";
import { Button, Input, type Person, Select } from "#kit";
import {
  type AskOptions,
  ana,
  answered,
  ask,
  asked,
  ben,
  botOf,
  cy,
  dee,
  start,
  YesNo,
} from "../../../test/support/teams.tsx";

describe("who may answer", () => {
  test.each<[string, AskOptions["approvers"], Person, Person[]]>([
    ["the requester", "requester", ana, [ben]],
    ["a person named by Teams id", [{ id: ben.id }], ben, [ana, cy]],
    ["a person named by object id, in any letter case", [{ aadObjectId: ben.aadObjectId.toUpperCase() }], ben, [ana]],
    ["not a namesake", [ben], ben, [{ ...cy, name: "Ben" }]],
    ["anyone", "anyone", cy, []],
    [
      "anyone but the requester",
      "anyone-but-requester",
      ben,
      [ana, { id: ana.id, name: "No object id" }, { ...ana, id: "29:other" }],
    ],
  ])("%s", async (_, approvers, entitled, others) => {
    const { chat, card, answers } = await asked({ approvers });

    for (const as of others) {
      await card.click("Approve", { as });
      expect(chat.lastMessage.text).toContain("open only to");
    }
    expect(answers).toEqual([]);
    await card.click("Approve", { as: entitled });

    expect(answers).toMatchObject([{ status: "answered", value: "yes", by: entitled }]);
  });

  test.each([
    [{ approvers: [] }, "empty list"],
    [{ approvers: undefined }, "Was someone not found"],
    [{ approvers: [undefined] }, "identifies nobody"],
    [{ approvers: [{ name: "Ben" }] }, "display name identifies nobody"],
    [{ approvers: ["Ben"] }, "display name identifies nobody"],
    [{ approvers: "everyone" }, "`approvers` must be"],
    [{ approvers: [ben, { id: ben.id }], needed: 2 }, "`needed` is 2"],
    [{ needed: 0 }, "`needed` is 0"],
    [{ expiresIn: "soon" }, "not a duration"],
    [{ oneOf: ["yes"] }, "not in `oneOf`"],
    [{ name: undefined }, "needs a `name`"],
  ])("%j is refused before anything is asked", async (options, reason) => {
    // @ts-expect-error The types refuse most of these, and JavaScript must be refused too.
    const { chat } = await ask(options);

    await expect(chat.say("go")).rejects.toThrow(reason);

    expect(chat.texts).toEqual([expect.stringContaining("has stopped")]);
  });
});

describe("two of three", () => {
  const rule = { approvers: [ben, cy, dee], needed: 2 };

  test("shows its tally and rule, and counts a person once", async () => {
    const { chat, card, answers } = await asked(
      rule,
      <YesNo>
        <Input name="note" />
      </YesNo>,
    );
    expect(card.text).toContain("0 of 2 agreed. One “Reject” ends the request.");

    await card.click("Approve", { as: ben });
    await card.click("Approve", { as: ben });
    expect(chat.messages).toHaveLength(1);
    await card.click("Approve", { as: ben, fields: { note: "again" } });
    expect(chat.lastMessage.text).toContain("counted already");
    expect(card.text).toContain("1 of 2 agreed: Ben.");
    expect(answers).toEqual([]);

    await card.click("Approve", { as: cy });
    expect(card.text).toContain("Ben and Cy chose “Approve”");
    expect(answers).toMatchObject([{ value: "yes", votes: [{ by: ben }, { by: cy }] }]);
  });

  test("one rejection ends it, even from someone who had agreed", async () => {
    const { card, answers } = await asked(rule);

    await card.click("Approve", { as: ben });
    await card.click("Reject", { as: ben });

    expect(answers).toMatchObject([{ value: "no" }]);
    expect(card.text).toContain("Ben chose “Reject”");
  });

  test("votes that race give one ending", async () => {
    const { card, answers } = await asked(rule);

    await Promise.all([ben, cy, dee, ben, cy].map((as) => card.click("Approve", { as })));

    expect(answers).toHaveLength(1);
    expect(new Set(answered(answers[0]).votes.map((vote) => vote.by.id)).size).toBe(2);
    expect(card.buttons).toEqual([]);
  });

  test("needs a card with one way to agree", async () => {
    const { chat } = await ask(rule, [
      <Button value="a">A</Button>,
      <Button value="b" style="danger">
        B
      </Button>,
    ]);

    await expect(chat.say("go")).rejects.toThrow("one button that agrees");
  });
});

describe("what a click must be", () => {
  test("from the card's own conversation, tenant and channel", async () => {
    const { teams, chat, card, answers } = await asked();
    const click = card.clickOn("Approve");
    const elsewhere = teams.groupChat(ana);

    await elsewhere.send({ value: click.value, replyToId: card.id });
    await chat.send({ ...click, conversation: { ...click.conversation, tenantId: "another" } });
    await chat.send({ ...click, channelId: "directline" });

    expect(answers).toEqual([]);
    expect(elsewhere.texts).toEqual([expect.not.stringContaining("Ana chose")]);
    expect(chat.texts.slice(1)).toEqual(Array(2).fill(expect.stringContaining("not active here")));
  });

  test("for a button that was offered", async () => {
    const { chat, card, answers } = await asked();
    const { ckActionId } = card.clickOn("Reject").value;

    for (const value of [
      { ckActionId, value: "yes" },
      { ckActionId: `${ckActionId}9` },
      { ckActionId: "ck:approve" },
      { ckActionId: "" },
    ]) {
      await chat.send({ value });
    }

    expect(answers).toEqual([]);
    expect(chat.messages).toHaveLength(5);
  });

  test.each([false, 0, "", null, undefined, { a: [1] }])(
    "the stored value %j reaches the flow even if the click loses it",
    async (value) => {
      const { chat, card, answers } = await asked({}, <Button value={value}>Go</Button>);

      await chat.send({ value: { ckActionId: card.clickOn("Go").value.ckActionId } });

      expect(answers[0].status).toBe("answered");
      expect(answered(answers[0]).value).toEqual(value);
    },
  );

  test("a redelivered refusal is explained once, and a late click is told the outcome", async () => {
    const { teams, chat, card } = await asked();
    const refused = chat.activity(card.clickOn("Approve", { as: ben }));
    await Promise.all([teams.post(refused), teams.post(refused)]);
    await card.click("Approve");
    await card.click("Approve");
    await card.click("Reject");

    expect(chat.texts.slice(1)).toEqual([
      "Ben: This request is open only to Ana.",
      "Ana: This request is already settled. Ana chose “Approve”.",
    ]);
  });
});

describe("fields", () => {
  const form = (
    <YesNo>
      <Input name="value" label="Amount" type="number" required />
      <Input name="when" type="date" />
      <Input name="urgent" type="toggle" />
      <Input name="comment" />
      <Select name="tags" multi options={["a,b", "a", "b"]} />
    </YesNo>
  );

  test("come back typed, and keys that are not on the card are dropped", async () => {
    const { card, answers } = await asked({}, form);

    await card.click("Approve", {
      fields: { value: 12.5, when: "2027-02-28", urgent: true, tags: ["a,b"], admin: "yes", comment: "a\0b" },
    });

    expect(answered(answers[0]).value).toBe("yes");
    expect(answered(answers[0]).fields).toEqual({
      value: 12.5,
      when: "2027-02-28",
      urgent: true,
      tags: ["a,b"],
      comment: "a\0b",
    });
  });

  test("a bad one leaves the request open and says why", async () => {
    const { chat, card, answers } = await asked({}, form);

    await card.click("Approve", { fields: { when: "2027-02-30", tags: ["c"] } });

    expect(chat.lastMessage.text).toMatch(/Amount is required.*when must be a date.*tags must be among/);
    expect([answers, card.buttons]).toEqual([[], ["Approve", "Reject"]]);
  });

  test("Reject does not demand them, and keeps its comment", async () => {
    const { card, answers } = await asked({}, form);

    await card.click("Reject", { fields: { when: "never", comment: "Too much" } });

    expect(answers).toMatchObject([{ value: "no", fields: { comment: "Too much" } }]);
  });
});

describe("asking elsewhere", () => {
  const askIn = (where, options) =>
    botOf(async ({ thread }) => {
      const answer = await thread.to(where()).awaitChoice(<YesNo />, { name: "question", ...options });
      await thread.post(`${answer.status} ${"value" in answer ? answer.value : undefined}`);
    });

  test.each([["id"], ["aadObjectId"]])(
    "in the personal chat of someone named by %s, and reporting back",
    async (key) => {
      const teams = await start(askIn(() => ({ [key]: ben[key] }), { approvers: "anyone" }));
      const [origin, theirs, other] = [ana, ben, cy].map((person) => teams.personalChat(person));
      await origin.say("go");

      await other.send({ value: theirs.lastCard.clickOn("Reject").value });
      await origin.teams.restart();
      await theirs.lastCard.click("Approve");

      expect(origin.texts).toEqual([expect.stringContaining("I have sent"), "answered yes"]);
      expect(theirs.lastCard.text).toContain("Ben chose");
    },
  );

  test("in a bare channel, where the card is bound to the thread that it starts", async () => {
    const teams = await start(askIn(() => channel.id, { approvers: [ben] }));
    const [origin, channel] = [teams.personalChat(ana), teams.channel(ben)];
    await origin.say("go");
    const card = channel.lastCard;

    await channel.send({ ...card.clickOn("Reject"), ...channel.around("999"), replyToId: "999" });
    expect(origin.texts).toEqual([expect.stringContaining("to Ben, who can answer")]);
    await card.click("Approve");

    expect(origin.texts).toEqual([expect.stringContaining("I have sent"), "answered yes"]);
    expect(teams.connector.calls.find((call) => call.method === "PUT")?.conversation).toBe(
      `${channel.id};messageid=${card.id}`,
    );
  });
});
