import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { bin, mustRun, readJson, removeTempFolders, tempFolder } from "../../support/project.ts";

afterAll(removeTempFolders);

/** Loads from test/toolkit/node_modules, which .ci/toolkit installs. */
export const load = createRequire(import.meta.url);
export const core = (path: string) => load(`@microsoft/teamsfx-core/build/component/${path}`);

/** What a provision would have recorded. */
export const provisioned = {
  TEAMS_APP_ID: "aaaaaaaa-0000-4000-8000-000000000001",
  TEAMS_APP_TENANT_ID: "aaaaaaaa-0000-4000-8000-000000000002",
  BOT_ID: "aaaaaaaa-0000-4000-8000-000000000003",
  TAB_CLIENT_ID: "aaaaaaaa-0000-4000-8000-000000000004",
  TAB_OBJECT_ID: "aaaaaaaa-0000-4000-8000-000000000005",
  SECRET_BOT_PASSWORD: "not~a.real_secret",
  BOT_DOMAIN: "bot.invalid",
};

/** An empty home folder, so that no account is signed in. npm keeps its own cache and settings. */
const signedOut = {
  HOME: tempFolder(),
  npm_config_cache: process.env.npm_config_cache ?? join(homedir(), ".npm"),
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
  TEMPLATE_VERSION: "local",
};

export function atk(project: string, args: string[], env = {}) {
  const cli = [process.execPath, load.resolve("@microsoft/m365agentstoolkit-cli/cli.js")];
  return mustRun(project, [...cli, ...args, "-i", "false", "--telemetry", "false"], { ...signedOut, ...env });
}

/** A new project, not yet installed, in a folder with a space in its name. */
export function generate(...options: string[]): string {
  const parent = tempFolder();
  mustRun(parent, [...bin, "new", "my bot", "--yes", "--skip-install", ...options]);
  return join(parent, "my bot");
}

/** What Bicep has to say about a template. Warnings leave its exit code at 0. */
export const bicep = (project: string, file: string, ...args: string[]) =>
  mustRun(project, ["bicep", ...args, "--no-restore", file]);

export function armTemplateOf(project: string, file: string) {
  const folder = tempFolder();
  bicep(project, file, "build", "--outfile", join(folder, "arm.json"));
  return readJson(folder, "arm.json");
}

/** A yml file as the toolkit's own parser reads it, checked against its schema. */
export async function lifecycleOf(project: string, file: string) {
  const result = await core("configManager/parser").yamlParser.parse(join(project, file), true);
  if (result.isErr()) throw result.error;
  return result.value;
}
