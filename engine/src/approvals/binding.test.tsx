import { expect, test, vi } from "vitest";
import { Button, Input, Raw } from "#kit";
import { ana, ben, botOf, operator, YesNo } from "../../../test/support/teams.tsx";
import { deployed, question, resolve, runsOf, trailOf } from "../flows/test-support.tsx";

const paying =
  (pay, amount, { card = <YesNo text={`Pay ${amount}?`} />, ...options }: Record<string, unknown> = {}) =>
  async ({ thread, step }) => {
    const answer = await thread.awaitChoice(card, { name: "ok", ...options });
    if (answer.status === "answered") await step("pay", () => void pay(amount));
  };

const withPart = (part) => ({ card: <YesNo>{part}</YesNo> });
const raw = (text) => withPart(<Raw element={{ type: "TextBlock", text }} />);
const link = (id) => withPart(<Button url={`https://example.com/${id}`}>Invoice</Button>);

test.each([
  ["its text", {}, {}],
  ["a raw element", raw("100"), raw("9000")],
  ["a link", link(100), link(9000)],
  [
    "the value that a field starts with",
    withPart(<Input name="a" value="1" />),
    withPart(<Input name="a" value="9" />),
  ],
  ["`about`", { card: <YesNo />, about: { amount: 100 } }, { card: <YesNo />, about: { amount: 9000 } }],
  ["its text, where only the new code has `about`", {}, { about: 1 }],
  ["its approvers", { about: 1, approvers: "anyone" }, { about: 1, approvers: [ana] }],
  ["a button's value", { about: 1 }, { about: 1, card: <Button value="delete">Approve</Button> }],
])("a change to %s is asked about again", async (_, before, after) => {
  const pay = vi.fn();
  const { teams, chat } = await deployed(paying(pay, 100, before));
  await chat.say("go");
  await teams.restart(botOf(paying(pay, 9000, after)));

  await chat.lastCard.click("Approve");
  expect([pay.mock.calls, chat.texts[1]]).toEqual([[], expect.stringContaining("has changed")]);

  await chat.lastCard.click("Approve");
  expect(pay.mock.calls).toEqual([[9000]]);
  expect((await trailOf(teams)).map(({ event }) => event)).toEqual([
    "asked",
    "answered",
    "changed",
    "asked",
    "answered",
    "step-completed",
  ]);
});

test("an answer from anyone in one chat is not an answer from anyone in another", async () => {
  const { teams, chat } = await deployed(({ thread }) => question(thread, "q", { approvers: "anyone" }));
  await chat.say("go");
  await teams.restart(botOf(({ thread }) => question(thread.to(ben), "q", { approvers: "anyone" })));

  await chat.lastCard.click("Approve");

  expect(teams.personalChat(ben).lastCard.buttons).toContain("Approve");
});

test("with `about`, the wording and the order of its keys are free", async () => {
  const pay = vi.fn();
  const { teams, chat } = await deployed(paying(pay, 100, { about: { amount: 100, to: "Acme" } }));
  await chat.say("go");
  await teams.restart(
    botOf(paying(pay, 100, { card: <YesNo text="Send 100?" />, about: { to: "Acme", amount: 100 } })),
  );

  await chat.lastCard.click("Approve");

  expect(pay).toHaveBeenCalledOnce();
});

test("an `about` that JSON would empty is refused before anyone is asked", async () => {
  const { teams, chat } = await deployed(paying(vi.fn(), 100, { about: new Map([["amount", 100]]) }));
  await chat.say("go");

  expect(await runsOf(teams)).toMatchObject([{ status: "failed", error: expect.stringContaining("instance of Map") }]);
});

test("a request that keeps changing holds its run, and shows both versions", async () => {
  const pay = vi.fn();
  let price = 100;
  const { teams, chat } = await deployed((flow) => paying(pay, price++)(flow));
  await chat.say("go");

  for (const _ of [1, 2, 3]) await chat.lastCard.click("Approve");

  expect([pay.mock.calls, chat.lastMessage.text]).toEqual([[], expect.stringContaining("is held")]);
  expect(await runsOf(teams)).toMatchObject([
    { status: "held", error: expect.stringMatching(/Shown: .*Pay 102.*\nNow: .*Pay 103/) },
  ]);
});

const inTwoParts =
  (pay, amount) =>
  async ({ thread, step, sleep }) => {
    await thread.awaitChoice(<YesNo text={`Pay ${amount} twice?`} />, { name: "ok" });
    await step("first", () => void pay(amount));
    await sleep("a month", "30d");
    await step("second", () => void pay(amount));
  };

async function heldHalfWay() {
  const pay = vi.fn();
  const { teams, chat } = await deployed(inTwoParts(pay, 100));
  await chat.say("go");
  await chat.lastCard.click("Approve");
  await teams.restart(botOf(inTwoParts(pay, 9000)));
  await teams.advance("30d");
  return { teams, chat, pay };
}

test("once work has followed from an answer, a change holds the run until its code is back", async () => {
  const { teams, pay } = await heldHalfWay();
  expect((await resolve(teams, "--retry")).stderr).toContain("would stop again");
  await teams.advance("60d");
  expect([pay.mock.calls, (await runsOf(teams))[0].status]).toEqual([[[100]], "held"]);

  await teams.restart(botOf(inTwoParts(pay, 100)));
  await resolve(teams, "--retry");

  expect(pay.mock.calls).toEqual([[100], [100]]);
});

test("an operator can have the changed request asked again, which repeats no step", async () => {
  const { teams, chat, pay } = await heldHalfWay();

  await resolve(teams, "--ask-again");
  expect([pay.mock.calls, chat.lastCard.text]).toEqual([[[100]], expect.stringContaining("Pay 9000")]);
  await chat.lastCard.click("Approve");

  expect(pay.mock.calls).toEqual([[100], [9000]]);
});

test("a changed form is asked again although a later request is open, whose answer still counts", async () => {
  const version =
    (text) =>
    async ({ thread }) => {
      await thread.awaitChoice(<YesNo text={text} />, { name: "form" });
      await thread.post((await question(thread, "sign-off")).value);
    };
  const { teams, chat } = await deployed(version("Claim"));
  await chat.say("go");
  await chat.lastCard.click("Approve");
  await teams.restart(botOf(version("New claim")));

  await chat.lastCard.click("Reject");
  expect(chat.lastCard.text).toContain("New claim");
  await chat.lastCard.click("Approve");

  expect(chat.lastMessage.text).toBe("no");
});

test("a flow withdraws its spare card in its own name, and goes on", async () => {
  const { teams, chat } = await deployed(async ({ thread }) => {
    const spare = question(thread, "spare");
    await question(thread, "first");
    for (const name of ["first", "spare"]) await thread.withdraw(name, "decided elsewhere");
    await thread.post((await spare).status);
  });
  await chat.say("go");

  await chat.lastCard.click("Approve");

  expect(chat.texts).toEqual([
    expect.stringContaining("was cancelled: decided"),
    expect.stringContaining("chose"),
    "cancelled",
  ]);
  const [{ id }] = await runsOf(teams);
  expect((await trailOf(teams)).at(-1)).toMatchObject({ event: "cancelled", personName: null, detail: { byRun: id } });
});

test("a flow that cancels itself is told what to do instead", async () => {
  const { teams, chat } = await deployed(({ thread, runId }) => thread.cancel(runId));
  await chat.say("go");

  expect((await operator(teams, "runs")).rows()[0].error).toContain("thread.withdraw");
});
