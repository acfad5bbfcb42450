import { expect, test } from "vitest";
import * as z from "zod";
import { defineFlow } from "#kit";
import { ana, ask, ben, botOf, start } from "../../../test/support/teams.tsx";
import { mayAnswer } from "../approvals/rule.ts";
import { problemWithIds } from "./person.ts";

const UNUSABLE = [
  { id: "ana@corp.example" },
  { aadObjectId: "ana@corp.example" },
  { id: "ana-on-github" },
  { id: ana.aadObjectId },
];

test.each([
  ana,
  { id: "8:orgid:1" },
  { id: "webchat/ana@corp.example" },
  { id: "user-id-0", aadObjectId: "00000000-0000-0000-0000-0000000000020" },
])("%j can be compared", (ids) => expect(problemWithIds(ids)).toBeUndefined());

test.each([...UNUSABLE, { id: "github/ana" }, { id: "8:orgid:1" }])(
  "nobody counts as someone other than a stored requester %j",
  (requester) => {
    expect(mayAnswer({ rule: { approvers: "anyone-but-requester", needed: 1 }, requester }, ana)).toBe(false);
  },
);

test("ids that cannot be compared are refused wherever they come in", async () => {
  const token = "t".repeat(32);
  const child = defineFlow("child", z.undefined(), async () => {});
  const bot = botOf(async () => {}, { pipeline: true });
  bot.register({ flows: [child] });
  const teams = await start(bot, { env: { PIPELINE_TOKEN: token } });
  const chat = teams.groupChat(ana, ben);
  await chat.install();
  const thread = await teams.app.thread(chat.id);

  for (const requester of UNUSABLE) {
    const response = await fetch(`${teams.app.url}/api/flows/test/runs/1`, {
      method: "PUT",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify({ conversation: chat.id, requester }),
    });
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("must be a")]);
    await expect(thread?.start(child, undefined, { requester })).rejects.toThrow("must be a");
    expect(() => thread?.to(requester)).toThrow("must be a");
  }
  await expect((await ask({ approvers: [UNUSABLE[1]] })).chat.say("go")).rejects.toThrow("must be an Entra object id");
});
