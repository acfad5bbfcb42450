import { expect, test } from "vitest";
import { runFaults } from "./faults/index.ts";

const APPROVALS = 300;

test.concurrent.for([
  { database: "sqlite", redelivery: "until-acknowledged" },
  { database: "postgres", redelivery: "once" },
] as const)("a short fault run on $database, with redelivery $redelivery, breaks no promise", async (run) => {
  const { counts, violations, evidence, badExits } = await runFaults({ ...run, approvals: APPROVALS, seed: 1 });
  expect({ violations, evidence, badExits }).toEqual({ violations: [], evidence: [], badExits: [] });
  // A message that Teams gave up on may have arrived all the same, and is then decided as well as its repeat.
  if (run.redelivery === "once") expect(counts["approvals decided"]).toBeGreaterThanOrEqual(APPROVALS);
  else expect(counts["approvals decided"]).toBe(APPROVALS);

  const met = [
    ...["SIGKILL", "SIGTERM", "instances upgraded", "connector errors and delays"],
    ...["racing clicks", "clicks racing across copies", "wrong-person clicks"],
    ...["waits that timed out", "waits that got their event", "clean-ups retried after an error"],
    ...["completed", "failed", "cancelled"].map((status) => `grants whose run ended as ${status}`),
    "grants held to the end on version 2",
  ];
  if (run.database === "postgres") met.push("database crashes", "lost commit answers");
  expect(met.filter((what) => !counts[what])).toEqual([]);
});
