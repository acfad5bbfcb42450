import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { readEnvFile } from "#engine/settings/env-file.ts";
import { mustRun, read, readJson } from "../support/project.ts";
import { armTemplateOf, atk, core, generate, lifecycleOf, load, provisioned } from "./support/toolkit.ts";

const AdmZip = load("adm-zip");
const { expandEnvironmentVariable, getEnvironmentVariables } = core("utils/common");
const supply = (names: string[]) => names.map((name) => vi.stubEnv(name, provisioned.BOT_ID));

afterEach(() => void vi.unstubAllEnvs());

describe.for([
  { name: "Release Bot", options: [] },
  { name: `R&D's "Q3": <b> #1 \\ $& 100%`, options: ["--no-tab"] },
  { name: "承認ボット 🚀 für sehr lange Namen, die nirgends hineinpassen", options: ["--copilot"] },
])("a project named $name, with options $options", ({ name, options }) => {
  const hasTab = !options.includes("--no-tab");
  let project: string;

  beforeAll(async () => {
    project = generate("--name", name, ...options);
  });

  test.for(["dev", "local"])("has a valid manifest and app package in %s", async (env) => {
    const manifestFile = join(project, "appPackage/manifest.json");
    const output = atk(project, ["validate", "--env", env, "--manifest-file", manifestFile], provisioned);
    expect(output).toContain("All passed");

    atk(project, ["package", "--env", env], provisioned);
    const zip = new AdmZip(join(project, `appPackage/build/appPackage.${env}.zip`));
    expect(zip.getEntries().map((entry) => entry.entryName)).toEqual(["color.png", "manifest.json", "outline.png"]);
    const manifest = JSON.parse(zip.readAsText("manifest.json"));
    expect(manifest).toMatchObject({ name: { full: name }, bots: [{ botId: provisioned.BOT_ID }] });
    expect(manifest.staticTabs?.[0].contentUrl).toBe(hasTab ? "https://bot.invalid/tab" : undefined);
  });

  test.for(["teamsapp.yml", "teamsapp.local.yml"])("publishes to Copilot in %s only if asked to", async (file) => {
    const { provision } = await lifecycleOf(project, file);
    expect(provision.driverDefs.at(-1).uses === "copilotAgent/publish").toBe(options.includes("--copilot"));
  });

  test("is installed by the testtool deploy, and then passes the doctor", async () => {
    atk(project, ["deploy", "--env", "testtool"]);
    expect(mustRun(project, ["npm", "run", "doctor"])).toContain("Errors: 0. Warnings: 1.");
  });

  test.for([
    { env: "dev", file: "teamsapp.yml" },
    { env: "local", file: "teamsapp.local.yml" },
    { env: "testtool", file: "teamsapp.testtool.yml" },
  ])("supplies each placeholder of $file before it is used", async ({ env, file }) => {
    for (const [key, value] of Object.entries(readEnvFile(join(project, `env/.env.${env}`)))) vi.stubEnv(key, value);
    const tunnel = readJson(project, ".vscode/tasks.json").tasks.find((task) => task.args?.ports);
    if (env === "local") supply(Object.values(tunnel.args.ports[0].writeToEnvironmentFile));
    // `atk provision` asks for the first two and makes up the third.
    if (env === "dev") supply(["AZURE_SUBSCRIPTION_ID", "AZURE_RESOURCE_GROUP_NAME", "RESOURCE_SUFFIX"]);

    const { provision, deploy, publish } = await lifecycleOf(project, file);
    const actions = [provision, deploy, publish].flatMap((stage) => stage?.driverDefs ?? []);
    expect(actions).not.toEqual([]);
    for (const action of actions) {
      const unset: string[] = [];
      const inputs = core("configManager/lifecycle").resolve(action.with, [], unset);
      if (action.uses === "aadApp/update") supply(["AAD_APP_ACCESS_AS_USER_PERMISSION_ID"]);
      for (const template of [inputs.manifestPath, inputs.templates?.[0].parameters].filter(Boolean)) {
        unset.push(...getEnvironmentVariables(expandEnvironmentVariable(read(project, template))));
      }
      expect(unset, action.name).toEqual([]);

      supply(Object.values(action.writeToEnvironmentFile ?? {}));
      if (action.uses === "teamsApp/create") supply(["TEAMS_APP_TENANT_ID"]);
      if (action.uses === "botFramework/create") expect(inputs.name).toMatch(/^[a-z0-9-]{4,42}$/);
      if (action.uses === "arm/deploy") {
        const template = armTemplateOf(project, inputs.templates[0].path);
        const given = Object.keys(readJson(project, inputs.templates[0].parameters).parameters);
        const declared = Object.keys(template.parameters);
        expect(declared).toEqual(expect.arrayContaining(given));
        expect(given).toEqual(
          expect.arrayContaining(declared.filter((key) => !("defaultValue" in template.parameters[key]))),
        );
        supply(Object.keys(template.outputs ?? {}));
      }
    }
  });
});

test("the toolkit accepts the tab's Entra app, which exposes the resource in the manifest", async () => {
  const project = generate();
  for (const [key, value] of Object.entries(provisioned)) vi.stubEnv(key, value);
  const logProvider = { info: vi.fn(), warning: vi.fn() };
  const { buildAadManifest } = core("driver/aad/utility/buildAadManifest");
  const app = await buildAadManifest(
    { projectPath: project, logProvider },
    "aad.manifest.json",
    "appPackage/build/aad.json",
  );
  const { webApplicationInfo } = JSON.parse(expandEnvironmentVariable(read(project, "appPackage/manifest.json")));

  expect(logProvider.warning.mock.calls).toEqual([]);
  expect(webApplicationInfo).toEqual({ id: app.appId, resource: app.identifierUris[0] });
  const [scope] = app.api.oauth2PermissionScopes;
  expect(scope.value).toBe("access_as_user");
  expect(app.api.preAuthorizedApplications.map((client) => client.delegatedPermissionIds)).toEqual([
    [scope.id],
    [scope.id],
  ]);
});

test("a project with no tab provisions nothing for one", async () => {
  const project = generate("--no-tab");
  expect(existsSync(join(project, "aad.manifest.json"))).toBe(false);
  for (const file of [
    "teamsapp.yml",
    "teamsapp.local.yml",
    "infra/azure.parameters.json",
    "appPackage/manifest.json",
  ]) {
    expect(read(project, file)).not.toMatch(/\btab/i);
  }
});
