import { expect, test } from "vitest";
import { parseDocument } from "yaml";
import { mergeFile } from "../../generators/update/merge.ts";

const mergePackage = (base, ours, theirs) =>
  mergeFile("package.json", {
    base: JSON.stringify(base),
    ours: JSON.stringify(ours, null, "\t"),
    theirs: JSON.stringify(theirs),
  });

test("package.json merges key by key, in the team's indentation", () => {
  const merged = mergePackage(
    { dependencies: { b: "^1.0.0", c: "^1.0.0", dropped: "1", unwanted: "1" } },
    { dependencies: { b: "^1.0.0", c: "^1.5.0", dropped: "1", ours: "1" } },
    { dependencies: { a: "1", b: "^2.0.0", c: "^1.2.0", unwanted: "1" } },
  );
  expect(merged).toBe(
    `${JSON.stringify({ dependencies: { a: "1", b: "^2.0.0", c: "^1.5.0", ours: "1" } }, null, "\t")}\n`,
  );
});

test("a dependency that the team holds below the templates' is a conflict, marked on its own line", () => {
  const merged = mergePackage(
    { dependencies: { a: "^1.0.0", z: "1" } },
    { dependencies: { a: "1.0.3", z: "1" } },
    { dependencies: { a: "^1.2.0", z: "2" } },
  );
  expect(merged).toMatch(
    /<{7} your project\n\t\t"a": "1.0.3",\n[\s\S]*={7}\n\t\t"a": "\^1.2.0",\n>{7} new template\n\t\t"z": "2"/,
  );
});

test("the toolkit's projectId and reprinting are no conflict", () => {
  const base = `deploy:\n  - name: ${"many words ".repeat(10)}end\n`;
  const provisioned = parseDocument(base);
  provisioned.set("projectId", "1234");

  const merged = mergeFile("teamsapp.yml", { base, ours: String(provisioned), theirs: `${base}  - name: fresh\n` });

  expect(parseDocument(merged).toJS()).toEqual({ deploy: [expect.anything(), { name: "fresh" }], projectId: "1234" });
});

test.each([
  ["neighbouring lines", "a\nB\nc\n", "a\nb\nC\n", "a\nB\nC\n"],
  ["a line and the gap after it", "a\nB\nc\n", "a\nb\nx\nc\n", "a\nB\nx\nc\n"],
  ["a line and the gap before it", "a\nB\nc\n", "a\nx\nb\nc\n", "a\nx\nB\nc\n"],
  ["a deleted line and its neighbour", "a\nc\n", "a\nb\nC\n", "a\nC\n"],
])("changes to %s merge", (_, ours, theirs, merged) => {
  expect(mergeFile("a.txt", { base: "a\nb\nc\n", ours, theirs })).toBe(merged);
});

test.each([
  ["the same line", "a\nB\nc\n", "a\nβ\nc\n"],
  ["the same gap", "a\nx\nb\nc\n", "a\ny\nb\nc\n"],
  ["deleted lines and a gap among them", "c\n", "a\nx\nb\nc\n"],
  ["neighbouring places that would double a line", "a\nB\nx\nc\n", "a\nb\nx\nC\n"],
])("changes to %s conflict", (_, ours, theirs) => {
  expect(mergeFile("a.ts", { base: "a\nb\nc\n", ours, theirs })).toContain("<<<<<<< your project");
});

test("imports merge name by name, and a name that the team's code uses stays", () => {
  const merged = mergeFile("a.tsx", {
    base: 'import * as z from "zod";\nimport { a, gone, used } from "#kit";\n\na(gone);\n\nused();\n',
    ours: 'import * as z from "zod";\nimport { a, gone, type Ours, used } from "#kit";\nimport { x } from "./x.ts";\n\na(gone);\n\nused();\nused(x);\n',
    theirs: 'import { a, b } from "#kit";\nimport { w } from "./w.ts";\n\na(b);\n\nw();\n',
  });
  expect(merged).toBe(
    'import { a, b, type Ours, used } from "#kit";\nimport { w } from "./w.ts";\nimport { x } from "./x.ts";\n\na(b);\n\nw();\nused(x);\n',
  );
});

test.each([
  ["one line", "[a, b, ours]", "[a, fresh, ours]"],
  ["several lines", "[\n  a,\n  b,\n  ours,\n]", "[\n  a,\n  fresh,\n  ours,\n]"],
])("both sides can add to a list on %s, and add a command at the same place", (_, ours, merged) => {
  const module = (list, ...commands) =>
    `const bot = defineBot({ flows: ${list} });\n\n${commands.map((name) => `bot.onCommand("${name}", () => {\n  run();\n});\n\n`).join("")}bot.onMessage(answer);\n`;

  expect(
    mergeFile("bot.tsx", { base: module("[a, b]"), ours: module(ours, "ours"), theirs: module("[a, fresh]", "fresh") }),
  ).toBe(module(merged, "ours", "fresh"));
});
