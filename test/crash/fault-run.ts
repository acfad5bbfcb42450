import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import * as z from "zod";
import { VIOLATIONS } from "./faults/check.ts";
import { runFaults } from "./faults/index.ts";

const USAGE =
  "Usage: npm run faults -- [--approvals N] [--minutes M] [--seed S] [--database sqlite|postgres] [--redelivery once|until-acknowledged]";

const options = z.object({
  approvals: z.coerce.number().int().min(1).max(100_000).default(10_000),
  minutes: z.coerce.number().min(1).optional(),
  seed: z.coerce.number().int().default(randomInt(1_000_000)),
  database: z.enum(["sqlite", "postgres"]).optional(),
  redelivery: z.enum(["once", "until-acknowledged"]).default("once"),
});

function readOptions() {
  const text = { type: "string" } as const;
  try {
    return options.parse(
      parseArgs({ options: { approvals: text, minutes: text, seed: text, database: text, redelivery: text } }).values,
    );
  } catch (error) {
    console.error(`${error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

const { approvals, minutes, seed, redelivery, database: chosen } = readOptions();
for (const database of chosen ? [chosen] : (["sqlite", "postgres"] as const)) {
  console.log(`\n${approvals} approvals on ${database}, seed ${seed}, redelivery ${redelivery}`);
  const startedAt = Date.now();
  const { counts, violations, evidence, badExits } = await runFaults({
    database,
    approvals,
    minutes,
    seed,
    redelivery,
  });
  const rows = [
    ...Object.entries(counts).sort(),
    ...VIOLATIONS.map((kind) => [`VIOLATION: ${kind}`, violations.filter((one) => one.kind === kind).length] as const),
    ["VIOLATION: unexpected exit", badExits.length],
    ["seconds", Math.round((Date.now() - startedAt) / 1000)],
  ];
  for (const [what, count] of rows) console.log(String(count).padStart(8), what);
  for (const { job, kind, detail } of violations.slice(0, 20)) console.error(`${job}: ${kind}: ${detail}`);
  for (const clue of [...evidence.map((seen) => JSON.stringify(seen)), ...badExits]) console.error(clue);
  if (violations.length > 0 || badExits.length > 0) process.exitCode = 1;
}
