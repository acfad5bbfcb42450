import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const sourcesIn = (path: string) =>
  Array.from(
    readFileSync(new URL(path, import.meta.url), "utf8").matchAll(/(?:from |import\(?) ?"([^"]+)"/g),
    ([, from]) => from,
  );

test("the agent uses only the engine's exports and bot/internals.ts", () => {
  const allowed = [...sourcesIn("../index.ts").map((from) => `.${from}`), "../platform.ts", "../bot/internals.ts"];
  const files = readdirSync(new URL(".", import.meta.url)).filter((name) => !/\.test\.|^test-support/.test(name));
  const outside = files.flatMap((name) => sourcesIn(name)).filter((from) => from.startsWith("../"));

  expect(outside).toContain("../bot/internals.ts");
  expect(outside.filter((from) => !allowed.includes(from))).toEqual([]);
});
