import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createSync, extractSync } from "tar";
import { edit, read, readJson, repository, tempFolder, write } from "./project.ts";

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

/** The path of the engine's tarball in a project or a template. */
export const tarballOf = (project: string): string =>
  readJson(project, "package.json").dependencies["copilotkit-teams-engine"].replace("file:", "");

/** Unpacks a tarball, lets `change` edit its files, and packs them to `destination`. */
export function repack(tarball: string, destination: string, change: (engine: string) => void): void {
  const cwd = tempFolder();
  extractSync({ file: tarball, cwd });
  change(join(cwd, "package"));
  createSync({ file: destination, cwd, gzip: { level: 1 } }, readdirSync(cwd));
}

/** Gives a template another build of the engine, under another version if one is given. */
export function changeEngine(template: string, change: (engine: string) => void, version?: string): void {
  const before = tarballOf(template);
  const after = version ? `vendor/copilotkit-teams-engine-${version}.tgz` : before;
  let manifest: { version?: string; dependencies?: object } = {};
  repack(join(template, before), join(template, after), (engine) => {
    change(engine);
    manifest = { ...readJson(engine, "package.json"), ...(version && { version }) };
    write(engine, "package.json", JSON.stringify(manifest));
  });
  if (version) rmSync(join(template, before));

  const lock = readJson(template, "package-lock.json");
  const entry = lock.packages["node_modules/copilotkit-teams-engine"];
  Object.assign(entry, { version: manifest.version, dependencies: manifest.dependencies });
  write(template, "package-lock.json", `${JSON.stringify(lock, null, 2).replaceAll(before, after)}\n`);
  write(template, "package.json", read(template, "package.json").replace(before, after));
}
