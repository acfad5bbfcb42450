import { expect, test } from "vitest";
import { emailOf, user } from "#kit/testing";
import { ana, ben, cy, dee } from "../../../test/support/teams.tsx";
import { askedInTab } from "./test-support.tsx";

const eve = user("Eve");
type Teams = Awaited<ReturnType<typeof askedInTab>>["teams"];

/** How many each has waiting, by the count and by the rows, which must agree. */
async function waitingFor(teams: Teams, people: (typeof ana)[], query = {}) {
  const pages = await Promise.all(people.map((person) => teams.tabOf(person).page("waiting", query)));
  expect(pages.map(({ requests }) => requests.length)).toEqual(pages.map(({ total }) => total));
  return pages.map(({ total }) => total);
}

test("a request asked in each approver's own chat is read and answered by them alone", async () => {
  const { teams, id, answers } = await askedInTab({ approvers: [ben, cy], needed: 2, askIn: "each" });

  expect(await waitingFor(teams, [ana, ben, cy, dee], { text: "deploy" })).toEqual([0, 1, 1, 0]);
  expect((await teams.tabOf(dee).read(id)).status).toBe(404);
  expect((await teams.tabOf(ana).read(id)).body).not.toHaveProperty("card");
  expect((await teams.tabOf(ben).read(id)).body.chatLink).toContain("/conversations");
  for (const person of [ben, cy]) await teams.tabOf(person).answer(id);

  expect(answers).toMatchObject([{ status: "answered", votes: [{ by: ben }, { by: cy }] }]);
});

test("a group's request is for whoever is in the group now, and a directory that fails denies", async () => {
  const prepare = (teams: Teams) => teams.directory.groups.set("on-call", [ben]);
  const { teams, id, answers } = await askedInTab({ approvers: [{ group: "on-call" }] }, { prepare });
  expect(await waitingFor(teams, [ben, cy, eve])).toEqual([1, 0, 0]);

  teams.directory.groups.set("on-call", [cy, eve]);
  expect((await teams.tabOf(ben).answer(id)).status).toBe(403);
  await teams.advance("61s");
  expect(await waitingFor(teams, [ben, cy, eve])).toEqual([0, 1, 0]);
  teams.directory.failure = new Error("Down");
  expect([(await teams.tabOf(cy).answer(id)).status, answers]).toEqual([503, []]);
  teams.directory.failure = undefined;

  expect((await teams.tabOf(cy).answer(id)).status).toBe(200);
  expect(await teams.tabOf(cy).titles("history")).toEqual(["Deploy?"]);
});

test("someone added by an escalation has the request from then on, though not in its chat", async () => {
  const { teams, id } = await askedInTab({ approvers: [ben], escalate: [{ after: "30m", add: [eve] }] });
  teams.personalChat(eve);
  expect([await waitingFor(teams, [ben, eve]), (await teams.tabOf(eve).answer(id)).status]).toEqual([[1, 0], 404]);

  await teams.advance("31m");

  expect(await waitingFor(teams, [ben, eve])).toEqual([1, 1]);
  expect((await teams.tabOf(ana).page("sent", { person: "Eve" })).total).toBe(1);
  expect((await teams.tabOf(eve).answer(id)).status).toBe(200);
});

test("only an approver hands a request on, only where its flow allows it, and then it is not theirs", async () => {
  const [allowed, plain] = [
    await askedInTab({ approvers: [ben], handOn: true }),
    await askedInTab({ approvers: [ben] }),
  ];
  const handOn = async ({ teams, id }: typeof plain, by: typeof ana, email: string) =>
    (await teams.tabOf(by).call(`requests/${id}/hand-on`, { email })).status;

  expect(await handOn(plain, ben, emailOf(cy))).toBe(400);
  expect([await handOn(allowed, dee, emailOf(cy)), await handOn(allowed, ana, emailOf(cy))]).toEqual([404, 403]);
  expect([await handOn(allowed, ben, "cy"), await handOn(allowed, ben, emailOf(ana))]).toEqual([400, 400]);
  expect(await handOn(allowed, ben, ` ${emailOf(cy).toUpperCase()} `)).toBe(200);

  const { teams, id } = allowed;
  expect(await waitingFor(teams, [ben, cy])).toEqual([0, 1]);
  expect((await teams.tabOf(ben).read(id)).body).toMatchObject({ buttons: [], canHandOn: false });
  expect((await teams.tabOf(ben).answer(id)).status).toBe(403);
});

test("a stand-in is named for someone's own requests and days, and a slip is explained", async () => {
  const { teams } = await askedInTab({ approvers: [ben], handOn: true });
  const [from, until] = [teams.now() + 3_600_000, teams.now() + 7_200_000];
  const name = (standIn: object) =>
    teams.tabOf(ben).call("cover", { standIn: { email: emailOf(cy), from, until, ...standIn } });

  expect((await name({ until: from })).body.error).toContain("after the start");
  expect((await name({ email: emailOf(ben) })).body.error).toContain("other than yourself");
  expect((await name({})).body).toEqual({ standIn: { name: "Cy", from, until } });
  expect((await teams.tabOf(cy).call("cover")).body).toEqual({ standIn: null });

  for (const expected of [0, 1, 0]) {
    expect(await waitingFor(teams, [ben, cy])).toEqual([1, expected]);
    await teams.advance("61m");
  }
});
