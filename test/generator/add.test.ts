import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { RESET_FLOW, TURN_FLOW } from "#engine/agent/context.ts";
import { register } from "../../generators/shared/add/register.ts";
import {
  bin,
  commitAll,
  edit,
  generateProject,
  linkDependencies,
  mustRun,
  read,
  removeTempFolders,
  run,
  tempFolder,
  write,
} from "../support/project.ts";

afterAll(removeTempFolders);

const add = (cwd, ...args) => run(cwd, [...bin, "add", ...args]);

test("added flows pass the project's check and their own tests, whatever their names", { timeout: 180_000 }, () => {
  const project = generateProject();
  const longest = "x".repeat(40);
  // These go in before anything is installed, so no formatter tidies up after them.
  for (const name of ["a", "expense report", "delete", "thread", "PurchaseOrder", longest]) {
    mustRun(join(project, "src/kit"), [...bin, "add", "flow", name]);
  }
  linkDependencies(project);

  mustRun(project, ["npm", "run", "check"]);
  const tests = ["a", "expense-report", "delete", "thread", "purchase-order", longest].map(
    (name) => `test/${name}.test.tsx`,
  );
  expect(mustRun(project, ["npx", "vitest", "run", ...tests], { NO_COLOR: "1" })).toContain("18 passed");
  expect(read(project, "src/bot.tsx")).toContain('import { deleteFlow } from "./flows/delete.tsx";');
});

test.each([
  ["approval", "src/flows/approval.tsx"],
  ["Expense", "src/flows/expense.tsx"],
  ["ping", "src/bot.tsx"],
  [TURN_FLOW, "is taken"],
  [RESET_FLOW, "is taken"],
  ["../outside", "cannot name a flow"],
  ["2fa", "cannot name a flow"],
  ["x".repeat(41), "at most 40"],
  ["con", "Windows"],
])("the flow name %s is refused, and nothing changes", (name, message) => {
  const project = generateProject();
  commitAll(project);

  expect(add(project, "flow", name)).toEqual({ status: 1, output: expect.stringContaining(message) });
  expect(mustRun(project, ["git", "status", "--porcelain"])).toBe("");
});

test("it needs a project and a name", () => {
  expect(add(tempFolder(), "flow", "x")).toEqual({
    status: 1,
    output: expect.stringContaining("not in a generated project"),
  });
  expect(add(generateProject(), "flow")).toEqual({ status: 1, output: expect.stringContaining("Name the flow") });
});

test("the team's own layout, line ends and byte order mark survive", () => {
  const project = linkDependencies(generateProject());
  edit(project, "src/bot.tsx", (text) => `\uFEFF${text}const  mine='kept'\n`.replaceAll("\n", "\r\n"));

  add(project, "flow", "release");

  const saved = read(project, "src/bot.tsx");
  expect(saved).toMatch(/^\uFEFFimport[\s\S]*expense, release\][\s\S]*const {2}mine='kept'\r\n$/);
  expect(saved).not.toMatch(/[^\r]\n/);
});

test("with no list to add to, it writes the files and prints the lines", () => {
  const project = generateProject();
  const mine = "export const bot = defineBot({ flows: everyFlow() });\n";
  write(project, "src/bot.tsx", mine);

  const { status, output } = add(project, "flow", "release");

  expect(status).toBe(0);
  expect(output).toContain('import { release } from "./flows/release.tsx";');
  expect(output).toContain('bot.onCommand("release"');
  expect(read(project, "src/bot.tsx")).toBe(mine);
  expect(existsSync(join(project, "test/release.test.tsx"))).toBe(true);
});

test("added tools pass the project's check and their own tests, whatever their names", { timeout: 180_000 }, () => {
  const project = generateProject();
  const names = ["a", "close ticket", "delete", "name", "x".repeat(40)];
  for (const name of names) mustRun(project, [...bin, "add", "tool", name]);
  linkDependencies(project);

  mustRun(project, ["npm", "run", "check"]);
  const output = mustRun(project, ["npm", "test", "--", "--reporter=verbose", "test/tools"]);
  expect(output.match(/runs once approved/g)).toHaveLength(names.length);
});

test("a tool joins the list of tools, once", () => {
  const project = generateProject();
  write(project, "src/tools/index.ts", "export const tools = [];\n");

  expect(add(project, "tool", "close-ticket").status).toBe(0);

  expect(read(project, "src/tools/index.ts")).toBe(
    'import { closeTicket } from "./close-ticket.tsx";\n\nexport const tools = [closeTicket];\n',
  );
  expect(read(project, "src/tools/close-ticket.tsx")).toContain("export const closeTicket = defineTool({");
  expect(add(project, "tool", "closeTicket")).toEqual({ status: 1, output: expect.stringContaining("is taken") });
});

test.each([
  ["const tools = [\n\ta, // first\n];", "const tools = [\n\ta, // first\n\tb,\n];"],
  ["const tools = [\n  a\n];", "const tools = [\n  a,\n  b,\n];"],
  [
    "// const tools = [x];\nconst tools = [...more] as const;",
    "// const tools = [x];\nconst tools = [...more, b] as const;",
  ],
  [
    "const all = [a];\nconst bot = defineBot({ tools: all });",
    "const all = [a, b];\nconst bot = defineBot({ tools: all });",
  ],
  ["const tools = [a", undefined],
])("%j is registered as %j", (source, expected) => {
  const registered = register(source, { list: "tools", identifier: "b", from: "./b.tsx" });
  expect(registered).toBe(expected && `import { b } from "./b.tsx";\n\n${expected}`);
});

test("a list that outgrows its line is broken up, the object around it first", () => {
  const flows = (length) => `const bot = defineBot({ flows: [${"a".repeat(length)}], actions: [] });`;
  const addTo = (source) => register(source, { list: "flows", identifier: "b", from: "./b.tsx" });

  expect(addTo(flows(80))).toMatch(/\(\{\n {2}flows: \[a+, b\],\n {2}actions: \[\],\n\}\);$/);
  expect(addTo(flows(110))).toMatch(/\(\{\n {2}flows: \[\n {4}a+,\n {4}b,\n {2}\],\n {2}actions: \[\],\n\}\);$/);
});

test("new code follows the project's own Biome settings", () => {
  const project = linkDependencies(generateProject());
  edit(project, "biome.json", (text) => text.replace('"indentStyle": "space"', '"indentStyle": "tab"'));
  mustRun(project, ["npm", "run", "format"]);

  add(project, "flow", "release");

  mustRun(project, ["npx", "biome", "check"]);
  expect(read(project, "src/bot.tsx")).toContain("\tawait thread.start(release,");
});
