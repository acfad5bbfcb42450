import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { readText } from "./files.ts";
import { error, type Finding, warning } from "./findings.ts";
import { checkLifecycle } from "./lifecycle.ts";
import { assumeSet } from "./placeholders.ts";

/** What `atk provision` asks for or makes up when it is unset. */
const FROM_TOOLKIT = ["AZURE_SUBSCRIPTION_ID", "AZURE_RESOURCE_GROUP_NAME", "RESOURCE_SUFFIX"];
/** What the tunnel task in .vscode/tasks.json records. */
const FROM_TUNNEL = ["BOT_DOMAIN", "BOT_ENDPOINT"];

/** One check for each of the toolkit's environments, that is, each env/.env.<name>. */
export function environmentChecks(root: string, shell: NodeJS.ProcessEnv): Iterable<Finding>[] {
  const folder = join(root, "env");
  const names = (existsSync(folder) ? readdirSync(folder) : []).flatMap((f) => /^\.env\.([\w-]+)$/.exec(f)?.[1] ?? []);
  if (names.length === 0) return [[error("env", "There is no toolkit environment.", "Restore env/.env.dev from git.")]];
  return names.map((name) => checkEnvironment(root, name, shell));
}

export function* checkStrayLifecycles(root: string): Generator<Finding> {
  for (const file of readdirSync(root).filter((name) => /^m365agents(\.\w+)?\.yml$/.test(name))) {
    const fix = "Move anything you need into the teamsapp files, then delete it.";
    yield error(file, "The toolkit runs this file in place of the project's teamsapp files.", fix);
  }
}

function* checkEnvironment(root: string, name: string, shell: NodeJS.ProcessEnv): Generator<Finding> {
  const envFile = `env/.env.${name}`;
  if (name === "playground") {
    yield error(envFile, "`--env playground` runs the Azure deployment.", "Delete it, and use `--env testtool`.");
    return;
  }
  const shared = parse(readText(root, envFile));
  const personal = existsSync(join(root, `${envFile}.user`)) ? parse(readText(root, `${envFile}.user`)) : {};
  for (const [key, value] of Object.entries(shared)) {
    if (!key.startsWith("SECRET_") || !value) continue;
    const fix = `Move it to ${envFile}.user, and change it if it was pushed.`;
    yield error(envFile, `${key} is in a file meant for git.`, fix);
  }

  // As in the toolkit, the first source with a value that is not empty wins.
  const variables = new Map<string, string>();
  for (const source of [{ TEAMSFX_ENV: name }, shell, shared, personal]) {
    for (const [key, value = ""] of Object.entries(source)) if (!variables.get(key)) variables.set(key, value);
  }
  if (!variables.has("APP_NAME_SUFFIX")) variables.set("APP_NAME_SUFFIX", name);

  const base = variables.get("RESOURCE_BASE_NAME");
  if (base && !/^[a-z][a-z0-9]{2,33}$/.test(base)) {
    const fix = "Use 3 to 34 lowercase letters and digits, starting with a letter.";
    yield error(envFile, `Azure refuses resources named after RESOURCE_BASE_NAME=${base}.`, fix);
  }
  const [azure, teams] = [variables.get("BOT_TENANT_ID"), variables.get("TEAMS_APP_TENANT_ID")];
  if (azure && teams && azure.toLowerCase() !== teams.toLowerCase()) {
    const problem = "The Azure subscription and Teams are in different tenants, so the bot will refuse every message.";
    yield warning(envFile, problem, `Provision into a subscription of tenant ${teams}.`);
  }

  assumeSet(variables, name === "local" ? FROM_TUNNEL : FROM_TOOLKIT);
  const file = name === "local" || name === "testtool" ? `teamsapp.${name}.yml` : "teamsapp.yml";
  yield* checkLifecycle(root, file, variables, envFile);
}
