import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readEnvFile } from "#engine/settings/env-file.ts";
import { freePort, mustRun, readJson, run, write } from "../support/project.ts";
import { postActivity, startBot } from "./support/process.ts";
import { atk, generate, provisioned } from "./support/toolkit.ts";

test("F5's deploy gives npm run dev:teams its credentials, and it will not start without them", async () => {
  const project = generate();
  atk(project, ["deploy", "--env", "testtool"]);
  expect(run(project, ["npm", "run", "dev:teams"])).toEqual({
    status: 1,
    output: expect.stringContaining("no credentials yet"),
  });

  atk(project, ["deploy", "--env", "local"], provisioned);
  const written = join(project, ".localConfigs");
  expect(readEnvFile(written)).toMatchObject({
    PORT: "3978",
    CLIENT_ID: provisioned.BOT_ID,
    CLIENT_SECRET: provisioned.SECRET_BOT_PASSWORD,
    TAB_CLIENT_ID: provisioned.TAB_CLIENT_ID,
  });
  expect(mustRun(project, ["npm", "run", "doctor"])).toContain("Errors: 0.");

  const PORT = String(await freePort());
  appendFileSync(written, `\nPORT=${PORT}`);
  write(project, ".env", "DATABASE_URL=file:playground.db");
  const engine = "node_modules/copilotkit-teams-engine/dist/cli/main.js";
  const { url, stop } = await startBot(project, [engine, "dev-teams"], { PORT });
  expect(existsSync(join(project, ".data/teams.db"))).toBe(true);
  expect((await postActivity(url, {})).status).toBe(401);
  await stop();
  await expect(fetch(`${url}/healthz`)).rejects.toThrow();
});

test("each VS Code configuration names tasks and scripts that exist", async () => {
  const project = generate();
  const { configurations, compounds } = readJson(project, ".vscode/launch.json");
  const { tasks } = readJson(project, ".vscode/tasks.json");
  const pluck = (items, key: string) => items.flatMap((item) => item[key] ?? []);
  const among = (names: string[]) => expect.arrayContaining(names);

  expect(pluck(tasks, "label")).toEqual(among(pluck([...configurations, ...compounds], "preLaunchTask")));
  expect(pluck(tasks, "label")).toEqual(among(pluck(tasks, "dependsOn")));
  expect(pluck(configurations, "name")).toEqual(among(pluck(compounds, "configurations")));
  expect(["run", ...Object.keys(readJson(project, "package.json").scripts)]).toEqual(
    among(pluck(configurations, "runtimeArgs")),
  );
});
