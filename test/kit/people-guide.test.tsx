// The code of docs/people.md, word for word.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod";
import { Button, type Directory, defineBot, defineFlow, Message, StandInError, standInFor, Text } from "#kit";
import { startTeams, user } from "#kit/testing";

const security = { group: "5ec00000-0000-4000-8000-000000000000", name: "Security" };

const access = defineFlow("access", z.object({ system: z.string() }), async ({ input, requester, thread }) => {
  if (!requester) return;
  const card = (
    <Message>
      <Text>{`${requester.name} asks for access to ${input.system}.`}</Text>
      <Button value="approve">Approve</Button>
      <Button value="reject" rejects>
        Reject
      </Button>
    </Message>
  );
  const answer = await thread.awaitChoice(card, {
    name: "decision",
    about: input,
    approvers: [{ managerOf: requester }, { email: "cy@example.com" }],
    excludeRequester: true,
    askIn: "each",
    escalate: [{ after: "4h", add: [security] }],
    handOn: true,
  });
  if (answer.status === "answered" && answer.value === "approve") await thread.post(`${answer.by.name} approved.`);
});

const hr = { managerEmail: async (_objectId: string | undefined, _options: object) => "dee@example.com" };

const directory: Partial<Directory> = {
  managerOf: async (person, { signal }) => ({ email: await hr.managerEmail(person.aadObjectId, { signal }) }),
};

function botWith(own?: Partial<Directory>) {
  const bot = defineBot({ flows: [access], directory: own });
  bot.onCommand("access", ({ thread, argument }) => thread.start(access, { system: argument }));
  bot.onCommand("away", async (turn) => {
    const [email = "", days] = turn.argument.split(/\s+/);
    try {
      await standInFor(turn).set({ email }, { until: new Date(Date.now() + Number(days) * 86_400_000) });
      await turn.thread.post(`${email} answers for you for ${days} days.`);
    } catch (error) {
      if (!(error instanceof StandInError)) throw error;
      await turn.thread.post(error.message);
    }
  });
  return bot;
}
const bot = botWith();

test("Security can approve after four hours", async () => {
  const [ana, ben, cy, dee] = [user("Ana"), user("Ben"), user("Cy"), user("Dee")];
  const teams = await startTeams(bot);
  teams.directory.managers.set(ana, ben);
  teams.directory.groups.set(security.group, [dee]);
  const chat = teams.groupChat(ana, ben, cy, dee);

  await chat.say("access billing");
  await teams.advance("4h");
  await teams.personalChat(dee).lastCard.click("Approve");

  expect(chat.lastMessage.text).toBe("Dee approved.");
  expect(teams.personalChat(ben).lastCard.buttons).toEqual([]);
});

test("the manager comes from the team's own directory, and names a stand-in", async () => {
  const [ana, ben, cy, dee] = [user("Ana"), user("Ben"), user("Cy"), user("Dee")];
  const teams = await startTeams(botWith(directory));
  const chat = teams.groupChat(ana, ben, cy, dee);
  await chat.say("access billing");

  await teams.personalChat(dee).say("away ben@example.com soon");
  expect(teams.personalChat(dee).lastMessage.text).toContain("Give an end");
  await teams.personalChat(dee).say("away ben@example.com 7");
  await teams.personalChat(ben).lastCard.click("Approve");

  expect(teams.personalChat(dee).lastCard.text).toContain("Ben (for Dee) chose");
});

test("the guide shows this code", () => {
  const squeezed = (text: string) => text.replace(/\s+/g, " ").trim();
  const source = squeezed(readFileSync(new URL(import.meta.url), "utf8"));
  const blocks = [...readFileSync("docs/people.md", "utf8").matchAll(/^```tsx?\r?\n(.*?)^```/gms)];

  expect(blocks).toHaveLength(4);
  for (const [, code = ""] of blocks) expect(source).toContain(squeezed(code));
});
