#!/usr/bin/env node
import "../node-version.ts";

const COMMANDS: Record<string, () => Promise<unknown>> = {
  dev: () => import("./dev.ts"),
  "dev-teams": () => import("./dev-teams.ts"),
  build: () => import("./build.ts"),
  doctor: () => import("./doctor/main.ts"),
  gate: () => import("./gate.ts"),
  "grant-graph": () => import("./grant-graph.ts"),
  operator: () => import("./operator.ts"),
};

// Taken out, so that each command finds its own arguments where a script would.
const [name = ""] = process.argv.splice(2, 1);

if (Object.hasOwn(COMMANDS, name)) {
  await COMMANDS[name]?.();
} else {
  console.error(`Usage: copilotkit-teams-engine ${Object.keys(COMMANDS).join(" | ")}`);
  process.exitCode = 1;
}
