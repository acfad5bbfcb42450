import { afterAll, expect, test } from "vitest";
import { bin, commitAll, edit, generateProject, mustRun, readJson, removeTempFolders } from "../support/project.ts";
import { makeRelease } from "../support/release.ts";
import { openChat } from "./built-bot.ts";
import { npmInstall } from "./support.ts";

afterAll(removeTempFolders);

/** A release with a database migration, a new dependency and a change to a flow that the team edits too. */
const nextRelease = () =>
  makeRelease("99.0.0", (template) => {
    const migration = '  () => "alter table runs add column label text",\n';
    edit(template, "src/kit/store/migrations.ts", (text) => text.replace(/^\];$/m, `${migration}];`));
    edit(template, "src/flows/approval.tsx", (text) => text.replace('placeholder="Optional"', 'placeholder="Say why"'));
    mustRun(template, [...npmInstall, "--package-lock-only", "escape-html@1"]);
  });

test("after an update, an edited project passes its tests and its pending approval can be answered", async () => {
  const project = generateProject();
  mustRun(project, [...npmInstall, "is-number@7"]);
  mustRun(project, [...bin, "add", "flow", "release"]);
  edit(project, "src/flows/approval.tsx", (text) => `${text}\nexport const team = "Ops";\n`);
  commitAll(project);

  const chat = await openChat();
  mustRun(project, ["npm", "run", "build"]);
  const stop = await chat.start(project, "dist/main.js");
  await chat.send({ text: "approve deploy 7" });
  await expect.poll(() => chat.sent.length).toBe(1);
  await stop();

  mustRun(project, [...nextRelease(), "update"], { npm_config_prefer_offline: "true" });

  expect(readJson(project, "package-lock.json").packages[""].dependencies).toMatchObject({
    "escape-html": expect.any(String),
    "is-number": expect.any(String),
  });
  for (const script of ["check", "test", "build"]) mustRun(project, ["npm", "run", script]);

  await chat.start(project, "dist/main.js");
  const [approve] = chat.sent[0].attachments[0].content.actions;
  await chat.send({ replyToId: "1", value: approve.data });
  await expect.poll(() => chat.sent.map(({ text }) => text)).toContain("Approved: deploy 7");

  await chat.send({ text: "approve deploy 8" });
  await expect.poll(() => JSON.stringify(chat.sent.at(-1))).toContain("Say why");
});
