import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import {
  edit,
  freePort,
  generateProject,
  linkDependencies,
  mustRun,
  removeTempFolders,
  tempFolder,
  userEnv,
} from "../../support/project.ts";
import { newPage } from "./host.ts";

afterAll(removeTempFolders);

test("a built bot serves the team's restyled page from any folder, with its sources gone", async () => {
  const project = linkDependencies(generateProject());
  edit(project, "src/tab/styles/theme.css", (css) => css.replace("--canvas: #f5f5f5", "--canvas: #fafaf0"));
  mustRun(project, ["npm", "run", "build"]);
  rmSync(join(project, "src"), { recursive: true });
  const PORT = String(await freePort());
  const options = { cwd: tempFolder(), env: { ...userEnv, PORT }, stdio: "ignore" };
  const bot = spawn(process.execPath, [join(project, "dist/main.js")], options);
  onTestFinished(async () => void (bot.kill() && (await once(bot, "exit"))));
  const url = `http://127.0.0.1:${PORT}/tab`;
  await expect.poll(() => fetch(url).then(({ status }) => status)).toBe(200);

  const page = await newPage();
  await page.goto(url);

  await page.getByText("No requests yet").waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor)).toBe(
    "rgb(250, 250, 240)",
  );
});
