import { type Files, readText } from "../../shared/files.ts";
import { packagePath } from "../../shared/package.ts";
import { editJson, editText } from "../edit.ts";
import { type Lock, removeDependencies } from "../lock.ts";

const SDKS = ["botbuilder", "agents"] as const;
export type Sdk = (typeof SDKS)[number];

export const isSdk = (name: unknown): name is Sdk => SDKS.includes(name as Sdk);

export function checkSdk(name: unknown): Sdk {
  if (isSdk(name)) return name;
  throw new Error(`--sdk takes ${SDKS.join(" or ")}, not "${name}".`);
}

/** What comes from the archived botbuilder-js repository, and the templating library that needs it. */
const ARCHIVED = ["botbuilder", "botframework-connector", "adaptive-expressions", "adaptivecards-templating"];

const readVariant = (file: string) => readText(packagePath(`templates/agents-sdk/${file}`)).text;

const sorted = <Entries extends object>(entries: Entries) =>
  Object.fromEntries(Object.entries(entries).sort(([a], [b]) => a.localeCompare(b, "en"))) as Entries;

/**
 * Swaps botbuilder for the Microsoft 365 Agents SDK. The lock stays the template's, plus the SDK's own packages. Those
 * all lie inside the SDK's folder, so they fit whatever else the template depends on.
 */
export function useAgentsSdk(files: Files): void {
  editText(files, "src/kit/adapter/bot-sdk.ts", () => readVariant("bot-sdk.ts"));
  // Taken out by name, because the engine lists the last two as optional peers.
  editJson<Lock>(files, "package-lock.json", ({ packages }) => {
    for (const name of ARCHIVED) delete packages[`node_modules/${name}`];
  });
  removeDependencies(files, ARCHIVED);

  const { "": sdk, ...packages }: Lock["packages"] = JSON.parse(readVariant("packages.json"));
  const depend = (manifest: typeof sdk) => {
    manifest.dependencies = sorted({ ...manifest.dependencies, ...sdk.dependencies });
  };
  editJson(files, "package.json", depend);
  editJson<Lock>(files, "package-lock.json", (lock) => {
    depend(lock.packages[""]);
    lock.packages = sorted({ ...lock.packages, ...packages });
  });
}
