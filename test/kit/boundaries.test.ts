import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { linkDependencies, read, removeTempFolders, repository, run, tempFolder, write } from "../support/project.ts";

afterAll(removeTempFolders);

const template = join(repository, "templates/bot");

test.each([
  ["src/kit/decoder", "zod", true],
  ["src/kit/decoder", "../envelope.ts", false],
  ["src/kit/renderer", "../adapter/index.ts", true],
  ["src/kit/adapter", "botbuilder", false],
  ["src/flows", "botframework-connector", true],
])("in %s, an import of %s is refused: %s", (folder, source, isRefused) => {
  const project = linkDependencies(tempFolder());
  write(project, "biome.json", read(template, "biome.json"));
  write(project, `${folder}/new.ts`, `export { something } from "${source}";\n`);

  const { status, output } = run(project, [join(template, "node_modules/.bin/biome"), "lint", "src"]);

  expect([status, output.includes("noRestrictedImports")]).toEqual([isRefused ? 1 : 0, isRefused]);
});

test.each([
  ["flows", "../approvals/ask.ts", true],
  ["flows", "../store/runs.ts", false],
  ["cards/designer", "../../store/index.ts", true],
  ["messaging", "../bot/bot.ts", true],
  ["agent", "../tab/index.ts", true],
  ["approvals", "#kit", true],
  ["tab", "../server/http.ts", false],
])("in the engine's %s, an import of %s is refused: %s", (folder, source, isRefused) => {
  const copy = tempFolder();
  for (const file of ["biome.json", "engine/biome.jsonc", ".gitignore"]) write(copy, file, read(repository, file));
  write(copy, `engine/src/${folder}/new.ts`, `export { something } from "${source}";\n`);

  const { status, output } = run(copy, [join(repository, "node_modules/.bin/biome"), "lint", "engine"]);

  expect([status, output.includes("noRestrictedImports")]).toEqual([isRefused ? 1 : 0, isRefused]);
});
