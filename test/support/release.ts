import { cpSync } from "node:fs";
import { join } from "node:path";
import { edit, repository, tempFolder } from "./project.ts";

/** A copy of the built generator under another version. `change` gets its templates/bot. Returns its bin. */
export function makeRelease(version: string, change: (template: string) => void = () => {}): string[] {
  const release = tempFolder();
  for (const path of ["package.json", "teamsapp.yml", "dist", "templates"]) {
    const filter = (source: string) => !/templates[\\/]bot[\\/](node_modules|dist)$/.test(source);
    cpSync(join(repository, path), join(release, path), { recursive: true, filter });
  }
  edit(release, "package.json", (text) => JSON.stringify({ ...JSON.parse(text), version }));
  change(join(release, "templates/bot"));
  return [process.execPath, join(release, "dist/generators/cli.js")];
}
