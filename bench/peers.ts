import { launch } from "./rig/bot.ts";
import { contest, withLead } from "./rig/contest.ts";
import { type Figures, median } from "./rig/measure.ts";
import { peerBot, sampleBot } from "./rig/programs.ts";
import type { Teams } from "./rig/teams.ts";

const START = "ms to first reply";

/** The generated bot on SQLite beside bots that keep everything in memory, all without credentials. */
export async function againstPeers(teams: Teams): Promise<Figures> {
  const entries = Object.entries({
    "CopilotKit 0.12": peerBot("copilotkit"),
    "botbuilder 4.23": peerBot("botbuilder"),
    "Teams SDK 2.3": peerBot("teams-sdk"),
    ours: sampleBot(),
  }).map(([name, entry]) => ({ name, entry, starts: [] as number[] }));

  for (let round = 0; round < 7; round++) {
    for (const { entry, starts } of entries) {
      const bot = await launch(entry);
      await teams.echo(bot.port);
      starts.push(performance.now() - bot.startedAt);
      await bot.stop();
    }
  }
  const bots = await Promise.all(entries.map(async ({ name, entry }) => [name, [await launch(entry)]]));
  const figures = await contest(teams, Object.fromEntries(bots));
  for (const { name, starts } of entries) figures[name] = { [START]: median(starts), ...figures[name] };
  return withLead(figures, [START, "CPU ms per echo", "CPU ms per approval"]);
}
