import { join } from "node:path";
import { cloneCheckout, installGlobally, openFolder, pack } from "../test/package/support.ts";
import { bin, mustRun, tempFolder } from "../test/support/project.ts";
import { launch } from "./rig/bot.ts";
import { type Figures, median, medianMs, millisecondsOf } from "./rig/measure.ts";
import { installed } from "./rig/programs.ts";
import type { Teams } from "./rig/teams.ts";

const ATK_NEW = "new -c bot -l typescript -n mybot -i false --telemetry false".split(" ");
const NEW = ["my-bot", "--yes", "--skip-install"];

/** What a newcomer waits for. The install comes from npm's cache where it can. */
export async function generator(teams: Teams): Promise<Figures> {
  return { ...(await againstAtk()), ...(await firstMinute(teams)) };
}

/** Each form in turn, installed from the tarball. The tests' environment turns off yo's update check. */
async function againstAtk(): Promise<Figures> {
  const env = { ...installGlobally(pack(cloneCheckout()).tarball), TEMPLATE_VERSION: "local" };
  const atk = join(installed("test/toolkit"), "node_modules/.bin/atk");
  const forms = [
    { name: "atk new", command: [atk, ...ATK_NEW] },
    { name: "copilotkit-teams new --skip-install", command: ["copilotkit-teams", "new", ...NEW] },
    { name: "yo copilotkit-teams --skip-install", command: ["yo", "copilotkit-teams", ...NEW] },
    { name: "yo --generators, which runs none", command: ["yo", "--generators"] },
  ].map((form) => ({ ...form, taken: [] as number[] }));

  for (let round = 0; round < 9; round++) {
    for (const { command, taken } of forms) taken.push(await millisecondsOf(() => mustRun(openFolder(), command, env)));
  }
  const atkMs = median(forms[0]?.taken ?? []);
  return Object.fromEntries(
    forms.map(({ name, taken }) => [name, { s: median(taken) / 1000, "share of atk's time": median(taken) / atkMs }]),
  );
}

async function firstMinute(teams: Teams): Promise<Figures> {
  const parent = tempFolder();
  const project = join(parent, "my-bot");
  const firstApproval = await millisecondsOf(async () => {
    mustRun(parent, [...bin, "new", "my-bot", "--yes"]);
    mustRun(project, ["npm", "run", "build"]);
    const bot = await launch(join(project, "dist/main.js"));
    await teams.approve(bot.port, await teams.ask(bot.port));
    await bot.stop();
  });
  return {
    "empty folder to first answered approval": { s: firstApproval / 1000 },
    "the project's npm test": { s: (await medianMs(3, () => mustRun(project, ["npm", "test"]))) / 1000 },
  };
}
