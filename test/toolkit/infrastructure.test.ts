import { expect, test } from "vitest";
import { run, tempFolder } from "../support/project.ts";
import { armTemplateOf, bicep, generate, lifecycleOf } from "./support/toolkit.ts";

const project = generate();
const template = armTemplateOf(project, "infra/azure.bicep");

const within = (parent) =>
  parent.resources.flatMap((it) => [it, ...(it.properties?.template ? within(it.properties.template) : [])]);
const resource = (type: string) => within(template).find((it) => it.type === `Microsoft.${type}`);

test("Bicep builds and lints with no warning, in the version that the toolkit downloads", async () => {
  const { provision, publish } = await lifecycleOf(project, "teamsapp.yml");
  for (const stage of [provision, publish]) {
    const { bicepCliVersion, templates } = stage.driverDefs.find((action) => action.uses === "arm/deploy").with;
    expect(`v${template.metadata._generator.version}`).toContain(`${bicepCliVersion}.`);
    expect(bicep(project, templates[0].path, "build", "--outdir", tempFolder())).toBe("");
    expect(bicep(project, templates[0].path, "lint")).toBe("");
  }
});

test("the site stays on, takes HTTPS only and is health-checked", () => {
  expect(resource("Web/sites").properties).toMatchObject({
    httpsOnly: true,
    siteConfig: { linuxFxVersion: "NODE|26", alwaysOn: true, healthCheckPath: "/readyz" },
  });
});

test("neither the bot nor the database has a password, and the database's certificate is verified", () => {
  expect(resource("BotService/botServices").properties.msaAppType).toBe("UserAssignedMSI");
  expect(resource("DBforPostgreSQL/flexibleServers").properties.authConfig.passwordAuth).toBe("Disabled");
  expect(JSON.stringify(template)).toContain("?sslmode=verify-full");
  expect(JSON.stringify(template)).not.toMatch(/CLIENT_SECRET|administratorLoginPassword/);
});

test("privateDatabase puts the server in a network that the site joins, and opens no firewall", () => {
  const module = (name: string) => template.resources.find((it) => it.name.includes(`-${name}'`)).properties;
  expect(template.parameters.privateDatabase).toMatchObject({ type: "bool", defaultValue: false });
  expect(module("database").parameters.isPrivate.value).toBe("[parameters('privateDatabase')]");

  for (const type of ["virtualNetworks", "privateDnsZones", "privateDnsZones/virtualNetworkLinks"]) {
    expect(resource(`Network/${type}`).condition).toBe("[parameters('isPrivate')]");
  }
  expect(resource("DBforPostgreSQL/flexibleServers/firewallRules").condition).toBe("[not(parameters('isPrivate'))]");
  expect(resource("DBforPostgreSQL/flexibleServers").properties.network).toMatch(
    /^\[if\(parameters\('isPrivate'\), .*delegatedSubnetResourceId.*subnets\/database.*privateDnsZoneArmResourceId/,
  );
  expect(module("database").template.outputs.appSubnetId.value).toContain("subnets/app");
  expect(JSON.stringify(module("app").parameters.subnetId)).toContain("outputs.appSubnetId");
  expect(resource("Web/sites").properties.virtualNetworkSubnetId).toContain("parameters('subnetId')");
});

test("the alert rules search the site's logs, and mail alertEmail", () => {
  const { parameters } = template.resources.find((it) => it.name.includes("-alerts'")).properties;
  expect(parameters.email.value).toBe("[parameters('alertEmail')]");
  expect(parameters.workspaceId.value).toContain("outputs.workspaceId");
  expect(resource("Insights/actionGroups").properties.emailReceivers).toContain("'emailAddress', parameters('email')");

  const { scopes, criteria, actions } = resource("Insights/scheduledQueryRules").properties;
  const [{ category }] = resource("Insights/diagnosticSettings").properties.logs;
  expect(scopes).toEqual(["[parameters('workspaceId')]"]);
  expect(criteria.allOf[0].query).toMatch(new RegExp(`'${category} \\| where .* matches regex .*\\.pattern`));
  expect(actions.actionGroups).toEqual([expect.stringContaining("Microsoft.Insights/actionGroups")]);
});

test("a provision writes the site's current settings back, over its defaults", () => {
  expect(resource("Web/sites").properties.siteConfig).not.toHaveProperty("appSettings");
  const settings = within(template).filter((it) => it.name.includes("'appsettings'"));
  expect(settings.map((it) => it.properties)).toEqual([
    "[union(parameters('initial'), parameters('current'), parameters('managed'))]",
  ]);
});

test("publishing adds the app's catalogue id to the site's current settings", () => {
  const [{ properties }] = armTemplateOf(project, "infra/tab-links.bicep").resources;
  expect(properties.parameters).toMatchObject({
    current: { value: expect.stringMatching(/^\[list\(.*config\/appsettings/) },
    managed: { value: { TEAMS_APP_PUBLISHED_APP_ID: "[parameters('publishedAppId')]" } },
  });
});

test("the GitHub workflow passes actionlint", async () => {
  expect(run(project, ["actionlint", ".github/workflows/ci.yml"])).toEqual({ status: 0, output: "" });
});
