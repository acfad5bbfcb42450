import type { Files } from "../shared/files.ts";
import { editJson } from "./edit.ts";

type Ranges = Record<string, string>;

interface Package {
  name?: string;
  version?: string;
  resolved?: string;
  integrity?: string;
  dev?: boolean;
  dependencies?: Ranges;
  devDependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
}

export interface Lock {
  name: string;
  packages: { "": Package } & Record<string, Package>;
}

/** Does what `npm uninstall` would, with no network. */
export function removeDependencies(files: Files, names: string[]): void {
  const drop = ({ dependencies = {}, devDependencies = {} }: Package) => {
    for (const name of names) {
      delete dependencies[name];
      delete devDependencies[name];
    }
  };
  editJson(files, "package.json", drop);
  editJson<Lock>(files, "package-lock.json", ({ packages }) => {
    drop(packages[""]);
    const inProduction = reachable(packages, packages[""].dependencies);
    const inDevelopment = reachable(packages, packages[""].devDependencies);
    for (const [path, entry] of Object.entries(packages)) {
      if (path === "" || inProduction.has(path)) continue;
      if (inDevelopment.has(path)) entry.dev = true;
      else delete packages[path];
    }
  });
}

function reachable(packages: Lock["packages"], ranges: Ranges = {}, from = "", found = new Set<string>()): Set<string> {
  for (const name of Object.keys(ranges)) {
    const path = locate(packages, name, from);
    if (!path || found.has(path)) continue;
    const { dependencies, optionalDependencies, peerDependencies } = packages[path] ?? {};
    reachable(packages, { ...dependencies, ...optionalDependencies, ...peerDependencies }, path, found.add(path));
  }
  return found;
}

/** Looks upwards through node_modules folders, as Node does. */
function locate(packages: Lock["packages"], name: string, from: string): string | undefined {
  const path = from ? `${from}/node_modules/${name}` : `node_modules/${name}`;
  if (path in packages) return path;
  return from ? locate(packages, name, from.slice(0, Math.max(0, from.lastIndexOf("/node_modules/")))) : undefined;
}
