import { createHash } from "node:crypto";
import type { Files } from "../shared/files.ts";
import { editJson } from "./edit.ts";
import type { Lock } from "./lock.ts";

export const ENGINE = "copilotkit-teams-engine";
/** Its key in a lock file, and its folder once installed. */
export const INSTALLED_ENGINE = `node_modules/${ENGINE}`;

/** A tarball's hash, as lock files write it. */
export const integrityOf = (tarball: Buffer) => `sha512-${createHash("sha512").update(tarball).digest("base64")}`;

/** The engine's tarball among the templates' files. */
export function tarballIn(files: Files): { path: string; bytes: Buffer } {
  const path = JSON.parse(String(files.get("package.json"))).dependencies[ENGINE].replace("file:", "");
  const bytes = files.get(path);
  if (bytes instanceof Buffer) return { path, bytes };
  throw new Error(`The template has no ${path}. Install the generator again or, in a clone, run \`npm run build\`.`);
}

/** The template's lock file cannot hold the hash of a tarball that each build makes. A project's must. */
export function pinEngine(files: Files): void {
  const integrity = integrityOf(tarballIn(files).bytes);
  editJson<Lock>(files, "package-lock.json", ({ packages }) => {
    const { version, resolved, integrity: _, ...rest } = packages[INSTALLED_ENGINE] ?? {};
    // In npm's order, so that an install leaves the file as it is.
    packages[INSTALLED_ENGINE] = { version, resolved, integrity, ...rest };
  });
}
