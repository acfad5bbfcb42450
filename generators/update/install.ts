import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** In this order, since a project that went over to another manager may still have the generator's package-lock.json. */
const LOCKS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "package-lock.json": "npm" };

/** The command that installs the project's dependencies with the manager that its team uses. */
export function installCommand(root: string, tarball: string | undefined): string[] {
  const { manager, folder } = findLock(root) ?? { manager: "npm", folder: undefined };
  // In CI pnpm would refuse to change its lock file.
  if (manager === "pnpm") return ["pnpm", "install", "--no-frozen-lockfile"];
  if (manager !== "npm") return [manager, "install"];
  // Unless it is named, npm notices new bytes only by a lock file that the update has changed.
  return tarball && folder !== root ? ["npm", "install", `./${tarball}`] : ["npm", "install"];
}

/** A workspace keeps its lock file further up. */
function findLock(folder: string): { manager: string; folder: string } | undefined {
  const [, manager] = Object.entries(LOCKS).find(([name]) => existsSync(join(folder, name))) ?? [];
  if (manager) return { manager, folder };
  return existsSync(join(folder, ".git")) || folder === dirname(folder) ? undefined : findLock(dirname(folder));
}
