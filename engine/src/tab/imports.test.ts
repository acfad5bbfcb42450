import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const sourcesIn = (path: string) =>
  Array.from(
    readFileSync(new URL(path, import.meta.url), "utf8").matchAll(/(?:from |import\(?) ?"([^"]+)"/g),
    ([, from = ""]) => from,
  );

test("the tab uses only the engine's exports, its server's routes and bot/internals.ts", () => {
  const exported = sourcesIn("../index.ts").map((from) => `.${from}`);
  const allowed = [...exported, "../platform.ts", "../server/http.ts", "../bot/internals.ts"];
  // shared.ts is itself one of the engine's exports.
  const files = readdirSync(new URL(".", import.meta.url)).filter(
    (name) => !/\.test\.|^test-support|^shared/.test(name),
  );
  const outside = files.flatMap((name) => sourcesIn(name)).filter((from) => from.startsWith("../"));

  expect(outside).toContain("../bot/internals.ts");
  expect(outside.filter((from) => !allowed.includes(from))).toEqual([]);
});
