import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import {
  edit,
  generateProject,
  linkDependencies,
  mustRun,
  removeTempFolders,
  repository,
  write,
} from "../support/project.ts";
import { openPlayground, startDev } from "./dev.ts";

afterAll(removeTempFolders);

const leave = {
  type: "AdaptiveCard",
  version: "1.5",
  body: [
    // biome-ignore lint/suspicious/noTemplateCurlyInString: this is how a card's template binds data
    { type: "TextBlock", text: "**${who}** asks for ${days} days" },
    { type: "Input.Text", id: "cover", placeholder: "Who covers", isRequired: true },
    { type: "Input.Text", id: "note", placeholder: "A note" },
  ],
  actions: [
    { type: "Action.Submit", title: "Approve" },
    { type: "Action.Submit", title: "Reject" },
  ],
};

const codeIn = (page: string) =>
  [...readFileSync(join(repository, "docs", page), "utf8").matchAll(/```tsx\n(.*?)```/gs)].map(([, code = ""]) => code);

function writeLeave(project: string): void {
  write(project, "src/flows/leave.json", JSON.stringify(leave));
  write(project, "src/flows/leave.tsx", codeIn("cards.md").find((code) => code.includes("importCard")) ?? "");
}

const commands = `
bot.onCommand("leave", ({ thread }) => thread.start(leave, { who: "Ana", days: 3 }));
bot.onCommand("chart", ({ thread }) => thread.post(<Chart title="Pods by region" data={[{ label: "EU", value: 3 }]} />));
`;

test("the manual's Designer card keeps a refused form in the Playground, and a chart has its title", async () => {
  const dev = await startDev();
  writeLeave(dev.project);
  const imports = 'import { Chart } from "#kit";\nimport { leave } from "./flows/leave.tsx";\n';
  edit(dev.project, "src/bot.tsx", (text) => imports + text.replace("flows: [", "flows: [leave, ") + commands);
  await dev.printed(/listening port=[\s\S]*listening port=/);
  const page = await openPlayground(dev);
  const say = async (text: string) => {
    await page.locator("[data-lexical-editor=true]").fill(text);
    await page.keyboard.press("Enter");
  };

  await say("leave");
  await page.getByPlaceholder("A note").fill("Back on Monday");
  await page.getByRole("button", { name: "Approve", exact: true }).click();
  await page.locator("span", { hasText: "Who covers is required" }).waitFor();
  await expect.poll(() => page.getByPlaceholder("A note").inputValue()).toBe("Back on Monday");
  await page.getByPlaceholder("Who covers").fill("Ben");
  await page.getByRole("button", { name: "Approve", exact: true }).click();
  await page.locator("span", { hasText: "Enjoy your leave." }).waitFor();
  expect(await page.getByText("Back on Monday").count()).toBe(1);

  await say("chart");
  await page.locator("span", { hasText: /^Pods by region$/ }).waitFor();
  expect(await page.getByText(/full width/i).count()).toBe(0);
});

test("the manual's cards type-check, and data is bound in a built bot", () => {
  const project = linkDependencies(generateProject());
  const [confirm = "", deploy = ""] = codeIn("copilotkit.md");
  writeLeave(project);
  write(project, "src/flows/confirm.tsx", confirm);
  write(project, "src/flows/deploy.tsx", deploy);
  // In place of installing the package.
  mkdirSync(join(project, "src/node_modules"));
  symlinkSync(join(repository, "node_modules/@copilotkit"), join(project, "src/node_modules/@copilotkit"), "junction");
  mustRun(project, ["npx", "tsc"]);

  const main = `import { importCard } from "#kit";
import json from "./flows/leave.json" with { type: "json" };
console.log(JSON.stringify((await importCard(json))({ data: { who: "Ana", days: 314 } })));`;
  write(project, "src/main.ts", main);
  mustRun(project, ["npm", "run", "build"]);
  expect(mustRun(project, [process.execPath, "dist/main.js"])).toContain('"314"');
});
