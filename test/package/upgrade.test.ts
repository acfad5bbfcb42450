import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type SayOptions, typedIn } from "#engine/testing/activities.ts";
import { TestTeams } from "#engine/testing/teams.ts";
import { type TestChat, user } from "#kit/testing";
import { bot } from "../../templates/bot/src/bot.tsx";
import { startModel } from "../support/model.ts";
import { startPostgres } from "../support/postgres.ts";
import {
  bin,
  commitAll,
  edit,
  generateProject,
  linkDependencies,
  mustRun,
  read,
  readJson,
  removeTempFolders,
  run,
  tempFolder,
  write,
} from "../support/project.ts";
import { postActivity, startBot } from "../toolkit/support/process.ts";
import { buildFirstRelease } from "./first-release.ts";
import { npmInstall } from "./support.ts";

let oldBin: string[];

beforeAll(() => {
  oldBin = buildFirstRelease();
});
afterAll(removeTempFolders);

function oldProject(...flags: string[]): string {
  const parent = tempFolder();
  mustRun(parent, [...oldBin, "new", "my-bot", "--skip-install", ...flags]);
  return join(parent, "my-bot");
}

describe("a 0.1.0 bot with work waiting", () => {
  let project: string;
  let output: string;

  beforeAll(() => {
    project = oldProject();
    mustRun(project, [...npmInstall, "is-number@7"]);
    mustRun(project, [...oldBin, "add", "flow", "release"]);
    mustRun(project, [...oldBin, "add", "tool", "deploy"]);
    write(project, "src/ledger.ts", LEDGER);
    write(project, "src/flows/release.tsx", RELEASE);
    write(project, "test/release.test.tsx", RELEASE_TEST);
    edit(project, "src/tools/deploy.tsx", (text) =>
      text
        .replace('"#kit";\n', '"#kit";\nimport { record } from "../ledger.ts";\n')
        .replace(/(?<=run: async \(\{ subject \}\) => ).*(?=,)/, "record($&)"),
    );
    commitAll(project);
    mustRun(project, ["npm", "run", "build"]);
    // Where git ignores it, and with its SQLite driver, which the update uninstalls.
    mkdirSync(join(project, ".data"));
    renameSync(join(project, "dist"), join(project, ".data/old"));
    for (const name of ["libsql", "@libsql", "@neon-rs", "detect-libc"]) {
      cpSync(join(project, "node_modules", name), join(project, ".data/old/node_modules", name), { recursive: true });
    }

    output = mustRun(project, [...bin, "update"], { npm_config_prefer_offline: "true" });
    mustRun(project, ["npm", "run", "build"]);
  });

  test("is updated in full, keeps the team's dependency, and passes its checks and tests", () => {
    expect(output).not.toMatch(/^ *(conflict|broken|skipped|saved) {2}/m);
    expect(readJson(project, "package-lock.json").packages[""].dependencies).toHaveProperty("is-number");
    expect(readJson(project, "package.json").engines).toEqual({ node: ">=26" });
    for (const file of ["package.json", "package-lock.json"]) expect(read(project, file)).not.toContain("libsql");
    for (const script of ["check", "test"]) mustRun(project, ["npm", "run", script]);
  });

  test.each(["SQLite", "PostgreSQL"])("carries each thing out exactly once afterwards, on %s", async (database) => {
    const folder = tempFolder();
    const postgres = database === "PostgreSQL" ? await startPostgres() : undefined;
    onTestFinished(() => postgres?.stop());
    const model = await startModel(
      [{ call: "deploy", with: { subject: "search" } }],
      [{ call: "restart-service", with: { service: "billing", environment: "production" } }],
      ["Search is deployed."],
      ["Billing is restarted."],
    );
    onTestFinished(model.close);
    const DATABASE_URL = (await postgres?.createDatabase()) ?? `file:${join(folder, "bot.db")}`;
    const env = { ...model.env, DATABASE_URL, LEDGER: join(folder, "ledger") };
    write(folder, "ledger", "");

    // Only its stand-in for Teams is used: the bots under test are the two builds.
    const teams = new TestTeams(bot, {});
    await teams.connector.listen();
    onTestFinished(() => teams.stop());
    const [ana, ben, cy, dee, eve] = ["Ana", "Ben", "Cy", "Dee", "Eve"].map((name) => user(name));
    const [approve, form, claim, release] = [1, 2, 3, 4].map(() => teams.groupChat(ana, ben, cy));
    const [manager, deploy, restart] = [ben, dee, eve].map((person) => teams.personalChat(person));
    const fields = { amount: 42.5, date: "2027-01-15", category: "Travel" };

    let running = await startBot(project, [".data/old/main.js"], env);
    const send = async (chat: TestChat, activity: object) =>
      expect((await postActivity(running.url, chat.activity(activity))).ok).toBe(true);
    const ask = async (chat: TestChat, text: string, options: SayOptions = {}) => {
      await send(chat, typedIn(chat, text, options));
      await expect.poll(() => chat.lastCard.buttons).not.toEqual([]);
    };

    await ask(approve, "approve deploy 7", { mention: [ben] });
    await ask(form, "expense");
    await ask(claim, "expense", { mention: [ben] });
    await send(claim, claim.lastCard.clickOn("Submit", { fields }));
    await expect.poll(() => manager.lastCard.buttons).toContain("Approve");
    await ask(release, "release 2.0");
    await send(release, release.lastCard.clickOn("Approve", { as: ben }));
    await expect.poll(() => release.lastCard.text).toContain("Ben");
    await ask(deploy, "deploy search");
    await ask(restart, "restart billing");
    expect(await running.stop()).toBe(0);
    expect(read(folder, "ledger")).toBe("");

    running = await startBot(project, ["dist/main.js"], env);
    const clicks: [TestChat, object][] = [];
    /** Clicks the waiting card, and the next one if the bot asks once more. */
    async function answer(chat: TestChat, button: string, options: object[], isDone: () => boolean) {
      const click = async (voters: object[]) => {
        const card = chat.lastCard;
        for (const voter of voters) {
          clicks.push([chat, card.clickOn(button, voter)]);
          await send(chat, card.clickOn(button, voter));
        }
        return card.id;
      };
      const first = await click(options.slice(-1));
      const isAskedAgain = () => chat.lastCard.id !== first && chat.lastCard.buttons.includes(button);
      await expect.poll(() => isDone() || isAskedAgain() || chat.texts).toBe(true);
      if (!isDone()) await click(options);
      await expect.poll(() => isDone() || chat.texts).toBe(true);
    }
    const said = (chat: TestChat, text: string) => chat.texts.filter((line) => line.includes(text));
    const outcomes: [TestChat, string][] = [];
    const says = (chat: TestChat, text: string) => {
      outcomes.push([chat, text]);
      return () => said(chat, text).length > 0;
    };

    await answer(approve, "Approve", [{ as: ben }], says(approve, "Approved: deploy 7"));
    await answer(manager, "Approve", [{}], says(claim, "Ben approved your claim for 42.5"));
    await answer(form, "Submit", [{ fields }], () => form.lastCard.buttons.includes("Approve"));
    await answer(form, "Approve", [{}], says(form, "Ana approved your claim for 42.5"));
    await answer(release, "Approve", [{ as: ben }, { as: cy }], says(release, "Released 2.0"));
    await answer(deploy, "Approve", [{}], says(deploy, "Search is deployed."));
    await answer(restart, "Approve", [{}], says(restart, "Billing is restarted."));

    // Every click again, after another restart. A stop waits for whatever they have set off.
    expect(await running.stop()).toBe(0);
    running = await startBot(project, ["dist/main.js"], env);
    for (const [chat, click] of clicks) await send(chat, click);
    await send(deploy, typedIn(deploy, "ping", {}));
    await expect.poll(() => deploy.texts).toContain("pong");
    expect(await running.stop()).toBe(0);

    expect(read(folder, "ledger")).toBe("Released 2.0\nDone: search\n");
    for (const [chat, text] of outcomes) expect(said(chat, text), text).toHaveLength(1);
    const operator = (...args: string[]) => mustRun(project, [process.execPath, "dist/operator.js", ...args], env);
    const { id } = JSON.parse(operator("runs", "--status", "all").split("\n", 1)[0] ?? "");
    expect(operator("show", id)).toMatch(/Asked .*deploy 7.*Ben chose “Approve”.*Completed\..*: delivered/s);
    const results = model.requests.map(({ messages }) => messages.filter(({ role }) => role === "tool"));
    expect(results).toMatchObject([
      [],
      [],
      [{ content: expect.stringContaining("Done: search") }],
      [{ content: expect.stringContaining("Restarted billing in production") }],
    ]);
  });
});

const update = (project: string) => run(project, [...bin, "update", "--skip-install"]);
const pathsIn = (project: string) =>
  mustRun(project, ["git", "ls-files", "--cached", "--others", "--exclude-standard"])
    .trim()
    .split("\n")
    .filter((path) => existsSync(join(project, path)));
const filesOf = (project: string) =>
  Object.fromEntries(pathsIn(project).map((path) => [path, readFileSync(join(project, path), "latin1")]));

test.each([[[]], [["--no-tab", "--copilot"]]])("an untouched 0.1.0 project with %j becomes a new one", (flags) => {
  const project = oldProject(...flags);
  commitAll(project);

  expect(update(project)).toEqual({ status: 0, output: expect.stringMatching(/removed {2}\d+ files under scripts/) });

  expect(filesOf(project)).toEqual(filesOf(generateProject(...flags)));
  expect(existsSync(join(project, "scripts"))).toBe(false);
});

test("a team that rewrote its own files gets no conflict, and loses none of its edits", () => {
  const project = oldProject();
  const rewritten = ["src/bot.tsx", "src/flows/approval.tsx", "test/approval.test.ts", "README.md"];
  const tab = readdirSync(join(project, "src/tab")).filter((name) => name.endsWith(".tsx"));
  for (const path of rewritten) edit(project, path, (text) => text.replace(/(?<=.)$/gm, " // Ours."));
  for (const name of tab) edit(project, `src/tab/${name}`, (text) => text.replace("\n\n", `\n\n// Our ${name}.\n`));
  const before = rewritten.map((path) => read(project, path));
  commitAll(project);

  expect(update(project)).toEqual({ status: 0, output: expect.not.stringContaining("conflict") });

  for (const [index, path] of rewritten.entries()) {
    expect(read(project, path).split("\n")).toEqual(expect.arrayContaining(before[index].split("\n")));
  }
  const everything = Object.values(filesOf(project)).join("");
  expect(tab.filter((name) => !everything.includes(`// Our ${name}.`))).toEqual([]);
});

test("the 0.1.0 samples, left as they are because one overlaps, pass their tests on the new engine", () => {
  const project = oldProject();
  for (const name of ["approval", "bot", "expense"]) {
    edit(project, `test/${name}.test.ts`, (text) => text.replace(/;$/gm, "; // Ours."));
  }
  edit(project, "src/bot.tsx", (text) => text.replace("flows: [approval, expense]", "flows: [expense, approval]"));
  commitAll(project);

  expect(update(project)).toEqual({ status: 0, output: expect.stringContaining("skipped  src/bot.tsx") });

  expect(mustRun(project, ["git", "status", "--porcelain", "src/bot.tsx", "src/flows", "src/tools"])).toBe("");
  linkDependencies(project);
  mustRun(project, ["npx", "tsc"]);
  mustRun(project, ["npm", "test"]);
});

test.each(["src/kit", "lib/teams"])("edits to what left %s for the engine are saved as a patch", (kit) => {
  const project = oldProject();
  if (kit !== "src/kit") {
    mkdirSync(join(project, "lib"));
    renameSync(join(project, "src/kit"), join(project, kit));
    const relinked = (text: string) =>
      text
        .replaceAll("/src/kit/", `/${kit}/`)
        .replaceAll('"../kit/', `"../../${kit}/`)
        .replaceAll('"../../kit/', `"../../../${kit}/`)
        .replaceAll('"./kit/', `"../${kit}/`);
    for (const path of pathsIn(project).filter((path) => /^(src|test|scripts)\/|^package\.json$/.test(path))) {
      write(project, path, relinked(read(project, path)));
    }
  }
  commitAll(project);
  const edited = [`${kit}/store/migrations.ts`, "scripts/build.ts"];
  for (const path of edited) edit(project, path, (text) => `${text}// Ours.\n`);
  commitAll(project);

  const { status, output } = update(project);

  expect({ status, output }).toEqual({
    status: 0,
    output: expect.stringContaining("saved in saved-edits/0.1.0.patch"),
  });
  expect(edited.filter((path) => existsSync(join(project, path)) || !output.includes(path))).toEqual([]);
  expect(readJson(project, "package.json").imports["#kit"]).toBe(`./${kit}/index.ts`);
  mustRun(project, ["git", "checkout", "HEAD~", "--", ...edited]);
  mustRun(project, ["git", "apply", "saved-edits/0.1.0.patch"]);
  expect(mustRun(project, ["git", "diff", "HEAD", "--", ...edited])).toBe("");
});

test("the team's files that use what moved are named, and the libraries that they use stay", () => {
  const project = oldProject();
  write(project, "src/reports.ts", 'import pg from "pg";\nimport { openStore } from "./kit/store/index.ts";\n');
  write(project, "test/ours.test.ts", "const places = await import('../src/kit/runtime/places');\n");
  write(project, "src/fine.ts", 'import "#kit/testing";\nimport "./kit/envelope.ts";\n');
  edit(project, "package.json", (text) => text.replace('"scripts": {', '$&\n    "ship": "tsx scripts/build.ts",'));
  commitAll(project);

  const { status, output } = update(project);

  expect(status).toBe(1);
  expect(output.match(/(?<=broken {2}).*(?=, which)/g)).toEqual([
    "package.json (names scripts/build.ts",
    "src/reports.ts (imports src/kit/store/index.ts",
    "test/ours.test.ts (imports src/kit/runtime/places.ts",
  ]);
  const { dependencies, devDependencies } = readJson(project, "package.json");
  expect([dependencies.pg, devDependencies["@types/pg"], dependencies.kysely].map(Boolean)).toEqual([
    true,
    true,
    false,
  ]);
});

const LEDGER = `import { appendFileSync } from "node:fs";

export function record(line: string): string {
  if (process.env.LEDGER) appendFileSync(process.env.LEDGER, \`\${line}\\n\`);
  return line;
}
`;

const RELEASE = `import * as z from "zod";
import { Button, defineFlow, Message, Text } from "#kit";
import { record } from "../ledger.ts";

export const release = defineFlow("release", z.object({ subject: z.string() }), async ({ input, thread, step }) => {
  const answer = await thread.awaitChoice(
    <Message>
      <Text>{input.subject}</Text>
      <Button value="approve">Approve</Button>
    </Message>,
    { name: "decision", oneOf: ["approve"], approvers: "anyone-but-requester", needed: 2 },
  );
  if (answer.status !== "answered") return;
  await thread.post(await step("release", () => record(\`Released \${input.subject}\`)));
});
`;

const RELEASE_TEST = `import { expect, test } from "vitest";
import { startTeams, user } from "#kit/testing";
import { bot } from "../src/bot.tsx";

test("a release needs two colleagues", async () => {
  const [ana, ben, cy] = [user("Ana"), user("Ben"), user("Cy")];
  const chat = (await startTeams(bot)).groupChat(ana, ben, cy);
  await chat.say("release 2.0");
  for (const as of [ben, cy]) await chat.lastCard.click("Approve", { as });
  expect(chat.lastMessage.text).toBe("Released 2.0");
});
`;
