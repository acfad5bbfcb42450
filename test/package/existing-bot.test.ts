import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import {
  edit,
  generateProject,
  linkDependencies,
  mustRun,
  read,
  removeTempFolders,
  repository,
  write,
} from "../support/project.ts";
import { openChat } from "./built-bot.ts";

afterAll(removeTempFolders);

const guide = [...read(repository, "docs/existing-bot.md").matchAll(/```ts\n\/\/ (\S+)\n([\s\S]*?)```/g)];

test.for([
  { sdk: "botbuilder", other: "@microsoft/agents-hosting" },
  { sdk: "agents", other: "botbuilder" },
])("the guide adds approvals to a bot on $sdk, whose own card goes on working", async ({ sdk, other }) => {
  const project = linkDependencies(generateProject("--no-tab", "--sdk", sdk));
  // Express and the Agents SDK are found one folder up.
  symlinkSync(join(repository, "node_modules"), join(project, "../node_modules"), "junction");
  for (const [, path, code] of guide) if (!code.includes(`from "${other}"`)) write(project, path, code);
  edit(project, "biome.json", (text) => text.replace('"!src/kit/adapter/**"', '$&, "!src/existing/**"'));
  for (const script of ["format", "check", "build"]) mustRun(project, ["npm", "run", script]);

  const chat = await openChat();
  const buttons = () => chat.sent.at(-1)?.attachments?.[0].content.actions;
  const stop = await chat.start(project, "dist/main.js");
  await chat.send({ text: "poll" });
  const [pizza] = buttons();
  for (const _delivery of [1, 2]) await chat.send({ id: "once", text: "deploy" });
  await expect.poll(() => buttons()[0].title).toBe("Approve");
  const [approve] = buttons();

  await stop();
  expect(chat.sent).toHaveLength(2);
  await chat.start(project, "dist/main.js");
  await chat.send({ value: pizza.data, replyToId: "1" });
  expect(chat.sent.at(-1).text).toBe("You chose pizza.");
  await chat.send({ value: approve.data, replyToId: "2" });

  await expect.poll(() => chat.sent.at(-1).text).toBe("Approved: deploy the shop");
});
