import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");
const manual = readdirSync(join(ROOT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

const proseOf = (page: string) => readFileSync(join(ROOT, page), "utf8").replace(/^ *```[\s\S]*?^ *```/gm, "");

/** As GitHub makes them from headings. */
const anchorsOf = (page: string) =>
  Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, heading = ""]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page: string) =>
  Array.from(
    proseOf(page)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g),
    ([, path = "", anchor = ""]) => {
      // A project finds the manual in its copy of the engine.
      const [, packed] = path.split("node_modules/copilotkit-teams-engine/");
      return { file: packed ?? (path ? join(dirname(page), path).replaceAll("\\", "/") : page), anchor };
    },
  );

test.each(["README.md", "SECURITY.md", "templates/bot/README.md", ...manual])("every link in %s resolves", (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test.each(["README.md", "docs/README.md"])("%s leads to every page of the manual", (index) => {
  const linked = linksOf(index).map(({ file }) => file);
  expect(manual.filter((page) => page !== index && !linked.includes(page))).toEqual([]);
});

test("the manual links to nothing outside itself, since it travels alone", () => {
  expect(manual.flatMap(linksOf).filter(({ file }) => !file.startsWith("docs/"))).toEqual([]);
});
