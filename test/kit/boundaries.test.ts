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
