import { expect, test } from "vitest";
import { removeDependencies } from "../../generators/app/lock.ts";
import { checkSdk } from "../../generators/app/options/sdk.ts";
import { renderProject } from "../../generators/app/render.ts";

const render = (options) => renderProject({ name: "Ops", slug: "ops-bot", tab: true, copilot: false, ...options });
const manifestOf = (files) => JSON.parse(files.get("appPackage/manifest.json"));

test("--no-tab leaves nothing for the toolkit to set up or npm to install", () => {
  const mentionsTab = /TAB_[A-Z_]+|"Tab:|staticTabs|webApplicationInfo|teams-js|"preact"/;
  const settings = (files) => [...files].filter(([path]) => /\.(json|yml)$/.test(path));
  const mentions = (files) => settings(files).flatMap(([path, text]) => (mentionsTab.test(text) ? path : []));

  expect(mentions(render({}))).toContain("teamsapp.yml");
  expect(mentions(render({ tab: false }))).toEqual([]);
  expect(render({ tab: false }).get("package.json")).not.toContain('"marked"');
  expect(render({ tab: false }).get("teamsapp.local.yml")).toContain("Register the bot's Entra app");
});

test("--no-tab leaves none of the tab's files, and no code that refers to them", () => {
  const refersToTab = /\/tab\b|approvalsTab|embedPage|tabClientId|tab-links|PUBLISHED_APP_ID: /;
  const traces = (files) =>
    [...files].flatMap(([path, text]) =>
      refersToTab.test(`/${path}\n${path.endsWith(".md") ? "" : text}`) ? path : [],
    );

  expect(traces(render({}))).toEqual(expect.arrayContaining(["src/main.ts", "infra/azure.bicep", "src/tab/main.tsx"]));
  expect(traces(render({ tab: false }))).toEqual([]);
});

test("--copilot declares the bot as a custom engine agent", () => {
  const { bots, copilotAgents } = manifestOf(render({ copilot: true }));

  expect(copilotAgents).toEqual({ customEngineAgents: [{ id: bots[0].botId, type: "bot" }] });
  expect(bots[0].scopes).toEqual(expect.arrayContaining(["personal", "copilot"]));
  expect(manifestOf(render({})).copilotAgents).toBeUndefined();
});

test("removing a dependency takes what only it needed out of the lock file", () => {
  const root = { dependencies: { gone: "1", kept: "1" }, devDependencies: { tool: "1" } };
  const packages = {
    "": root,
    "node_modules/gone": { dependencies: { own: "1", shared: "1", nested: "2", forTool: "1" } },
    "node_modules/gone/node_modules/nested": {},
    "node_modules/kept": { dependencies: { nested: "1" }, peerDependencies: { shared: "1" } },
    "node_modules/tool": { dev: true, dependencies: { forTool: "1" } },
    "node_modules/own": {},
    "node_modules/shared": {},
    "node_modules/nested": {},
    "node_modules/forTool": {},
  };
  const files = new Map([
    ["package.json", JSON.stringify(root)],
    ["package-lock.json", JSON.stringify({ packages })],
  ]);

  removeDependencies(files, ["gone"]);

  const left = JSON.parse(files.get("package-lock.json")).packages;
  expect(Object.keys(left).map((path) => path.slice("node_modules/".length))).toEqual([
    "",
    "kept",
    "tool",
    "shared",
    "nested",
    "forTool",
  ]);
  expect(left["node_modules/forTool"]).toEqual({ dev: true });
  expect(JSON.parse(files.get("package.json")).dependencies).toEqual({ kept: "1" });
});

test.for([true, false])("--sdk agents changes one file of the adapter and the dependencies, with tab: %s", (tab) => {
  const [usual, agents] = [render({ tab }), render({ tab, sdk: "agents" })];

  expect([...agents.keys()]).toEqual([...usual.keys()]);
  expect([...agents.keys()].filter((path) => String(agents.get(path)) !== String(usual.get(path))).sort()).toEqual([
    "package-lock.json",
    "package.json",
    "src/kit/adapter/bot-sdk.ts",
  ]);
  expect(usual.get("package-lock.json")).toMatch(/botbuilder|botframework/);
  expect(agents.get("package-lock.json")).not.toMatch(
    /botbuilder|botframework|node_modules\/adaptive-expressions|"deprecated"/,
  );
});

test("--sdk names the SDKs that there are", () => {
  expect(() => checkSdk("agent")).toThrow('--sdk takes botbuilder or agents, not "agent".');
});
