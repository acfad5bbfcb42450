// npm run bench [-- <section>…]. docs/performance.md explains each section.

import { availableParallelism, cpus } from "node:os";
import { removeTempFolders } from "../test/support/project.ts";
import { acknowledgement } from "./acknowledgement.ts";
import { agent } from "./agent.ts";
import { authenticated } from "./authenticated.ts";
import { durable } from "./durable.ts";
import { generator } from "./generator.ts";
import { growth } from "./growth.tsx";
import { againstPeers } from "./peers.ts";
import type { Figures } from "./rig/measure.ts";
import { Teams } from "./rig/teams.ts";
import { tab } from "./tab.ts";
import { sleeping, waiting } from "./waiting.ts";

const SECTIONS: Record<string, (teams: Teams) => Promise<Figures>> = {
  peers: againstPeers,
  authenticated,
  durable,
  acknowledgement,
  waiting,
  sleeping,
  growth,
  generator,
  agent,
  tab,
};

const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) {
  console.error(`There is no section "${unknown}". Choose from: ${Object.keys(SECTIONS).join(", ")}.`);
  process.exit(1);
}

const rounded = (_: string, value: unknown) =>
  typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(3)) : value;
console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
process.once("exit", removeTempFolders);

for (const [name, measure] of Object.entries(SECTIONS)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  const teams = await new Teams().listen();
  console.log(`\n${name}`);
  console.table(JSON.parse(JSON.stringify(await measure(teams), rounded)));
  teams.close();
}
