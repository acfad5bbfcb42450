import { chmodSync, cpSync, existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { commitAll, mustRun, repository, tempFolder } from "../support/project.ts";

export const npmInstall = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund"];

/** A temp folder that any user may write to: run by root, `yo` becomes another user. */
export function openFolder(): string {
  const folder = tempFolder();
  chmodSync(folder, 0o777);
  return folder;
}

/** A repository with this checkout's files, as a clone would have them: nothing installed and nothing built. */
export function cloneCheckout(): string {
  const clone = tempFolder();
  const listed = mustRun(repository, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const path of listed.split("\0").filter((path) => path && existsSync(join(repository, path)))) {
    cpSync(join(repository, path), join(clone, path));
  }
  mustRun(clone, ["git", "init"]);
  commitAll(clone);
  return clone;
}

/** Installs a clone's dependencies and packs it. Returns the tarball's path and what it holds. */
export function pack(clone: string) {
  const destination = openFolder();
  mustRun(clone, ["npm", "ci", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts"]);
  mustRun(clone, ["npm", "pack", "--pack-destination", destination]);
  const [name] = readdirSync(destination);
  const paths = mustRun(destination, ["tar", "-tzf", String(name)])
    .trim()
    .split(/\r?\n/);
  return { tarball: join(destination, String(name)), paths: paths.map((path) => path.replace("package/", "")) };
}

/** Installs `yo` and a packed generator globally, under a temp folder. Returns the environment that finds both. */
export function installGlobally(tarball: string, yo = "8.1.0") {
  const prefix = openFolder();
  mustRun(prefix, [...npmInstall, "--global", "--ignore-scripts", "--prefix", prefix, tarball, `yo@${yo}`]);
  const PATH = [prefix, join(prefix, "bin"), process.env.PATH].join(delimiter);
  return { PATH, HOME: openFolder(), npm_config_prefix: prefix };
}
