import type { Writable } from "node:stream";
import * as z from "zod";
import { recordsOf } from "../bot/records.ts";
import { stopRun } from "../flows/lifecycle.ts";
import { holdUnfinished, releaseRun } from "../flows/restore.ts";
import { findings, type OperatorKernel } from "./check.ts";
import { erase } from "./erase.ts";
import { historyOf } from "./history.ts";
import { setLegalHold } from "./legal-hold.ts";
import { auditEntries, conversationEntries, print, printLines, requestEntries, runEntries } from "./listings.ts";
import { reassign } from "./reassign.ts";
import { runNamed, runToShow, unknownRun } from "./references.ts";
import { resolveRun } from "./resolve.ts";
import { describeRun } from "./show.ts";
import { inFull, inShort } from "./wording.ts";

export const USAGE = `Usage: operator <command>

  audit [--since <date>]        Export the audit trail.
  runs [--status <status>]      List unfinished and failed runs, or those of one status, or all.
  requests [--undelivered]      List the open requests, or only those with a card that is still to be delivered.
  show <run>                    Tell what happened in a run, who may answer, and whether each card was delivered.
  conversations                 List the conversations that the bot can post to.
  cancel <run> [--reason <why>] Stop a run and settle its cards.
  reassign <run> --to <person>  Give its open request to someone else. --from <person> says whose part it is.
  resolve <run> --retry         Take up a failed or held run again, running the step that it failed in.
  resolve <run> --done          Go on as if that step had succeeded. --result <json> is what it returned.
  resolve <run> --ask-again     Ask anew the request that changed and held the run.
  resolve <run> --close         Give up on a failed or held run.
  check                         List the waiting runs that this build would hold, ask again or fail. Changes nothing.
  restored                      Declare that the database was restored, which holds every unfinished run.
  release <run> | --all         Let a run that a restore held go on.
  erase <person>                Erase the data of a Teams id or an Entra object id.
  legal-hold [on|off]           Keep runs and the audit trail from erasure and retention. on takes --reason <why>.

<run> is an id, or the reference that the chat was given. --full adds each run's input and result to runs,
and keeps show from shortening values.
Lists are JSON Lines, or CSV with --format csv. resolve takes --step <name> to name another step or an exit,
and --skip <name> for one that the flow no longer comes to. --by <name> is who the audit trail names.
`;

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
export const OPTIONS = {
  format: text,
  since: text,
  status: text,
  reason: text,
  to: text,
  from: text,
  step: text,
  result: text,
  retry: flag,
  done: flag,
  close: flag,
  "ask-again": flag,
  all: flag,
  full: flag,
  undelivered: flag,
  by: text,
  skip: { type: "string", multiple: true } as const,
  help: flag,
};

const STATUSES = ["all", "queued", "running", "waiting", "completed", "failed", "held", "cancelled"] as const;
const NAME_A_PERSON = "Name the person after erase, by their Teams id or Entra object id.";

const format = z.enum(["jsonl", "csv"], "--format takes jsonl or csv.").default("jsonl");
const target = z.string("Name the run after the command, by its id or reference. To list the runs: runs --status all");
const json = z.string().transform((typed, context) => {
  try {
    return JSON.parse(typed);
  } catch {
    context.addIssue(`--result is not JSON. A string needs double quotes that reach the command, as in '"paid"'.`);
  }
});

/** Each schema words its own refusal, which leaves what a command does not take at all. */
function sentencesOf(issue: z.core.$ZodIssue): string[] {
  if (issue.code !== "unrecognized_keys") return [issue.message];
  return issue.keys.map((key) =>
    key === "target"
      ? "This command takes only options, such as those that --help lists."
      : `This command does not take --${key}.`,
  );
}

type Command = (given: object) => (kernel: OperatorKernel, out: Writable) => Promise<unknown>;

/** Checks the options before anything is opened. */
const command =
  <Shape extends z.ZodRawShape>(
    shape: Shape,
    run: (options: z.output<z.ZodObject<Shape>>, kernel: OperatorKernel, out: Writable) => Promise<unknown>,
  ): Command =>
  (given) => {
    const { data, error } = z.strictObject(shape).safeParse(given);
    if (error) throw new Error(error.issues.flatMap(sentencesOf).join("\n"));
    return (kernel, out) => run(data, kernel, out);
  };

export const COMMANDS: Record<string, Command> = {
  audit: command(
    {
      format,
      since: z
        .union([z.iso.date(), z.iso.datetime({ offset: true })], "For --since, use a date such as 2027-01-31.")
        .optional(),
    },
    (options, { db }, out) =>
      print(auditEntries(db, options.since ? Date.parse(options.since) : 0), options.format, out),
  ),
  runs: command(
    {
      format,
      status: z.enum(STATUSES, `--status takes one of: ${STATUSES.join(", ")}.`).optional(),
      full: z.boolean().optional(),
    },
    (options, { db }, out) => print(runEntries(db, options), options.format, out),
  ),
  requests: command({ format, undelivered: z.boolean().optional() }, (options, { db }, out) =>
    print(requestEntries(db, options), options.format, out),
  ),
  show: command({ target, full: z.boolean().optional() }, async ({ target, full }, { db, now }, out) => {
    const history = await historyOf(db, await runToShow(db, target));
    if (!history.run && history.audit.length === 0) throw unknownRun(target);
    await printLines(describeRun(history, now(), full ? inFull : inShort), out);
  }),
  conversations: command({ format }, (options, { db }, out) => print(conversationEntries(db), options.format, out)),
  cancel: command(
    { target, reason: z.string().default("an operator stopped it") },
    async ({ target, reason }, kernel, out) => {
      const id = await runNamed(kernel.db, target);
      if (!(await kernel.db.transaction((tx) => stopRun(kernel, tx, id, { reason }))))
        throw new Error(`There is no unfinished run ${target}.`);
      out.write("Cancelled. A step that is under way will finish; nothing after it will run but its exits.\n");
    },
  ),
  reassign: command(
    {
      target,
      to: z.string("Give --to an e-mail address, a Teams id or an object id."),
      from: z.string().optional(),
      reason: z.string().optional(),
    },
    async (options, kernel, out) => {
      const target = await runNamed(kernel.db, options.target);
      await printLines([await reassign(kernel, await kernel.findPeople(), { ...options, target })], out);
    },
  ),
  resolve: command(
    {
      target,
      step: z.string().optional(),
      result: json.optional(),
      retry: z.boolean().optional(),
      done: z.boolean().optional(),
      close: z.boolean().optional(),
      "ask-again": z.boolean().optional(),
      skip: z.array(z.string()).optional(),
    },
    async (options, kernel, out) => {
      const [how, ...others] = (["retry", "done", "ask-again", "close"] as const).filter((name) => options[name]);
      if (!how || others.length > 0) throw new Error("Give exactly one of --retry, --done, --ask-again and --close.");
      if (options.result !== undefined && how !== "done") throw new Error("--result goes with --done.");
      await resolveRun(kernel, await runNamed(kernel.db, options.target), { ...options, how });
      out.write(how === "close" ? "Closed.\n" : "Resolved. A running bot will take it up within seconds.\n");
    },
  ),
  "legal-hold": command(
    {
      target: z.enum(["on", "off"], "Use legal-hold on, or legal-hold off.").optional(),
      reason: z.string().optional(),
    },
    async ({ target, reason }, kernel, out) => {
      if (reason && !target) throw new Error("Nothing has changed. To place a hold: legal-hold on --reason <why>");
      await printLines([await setLegalHold(kernel, target, reason)], out);
    },
  ),
  check: command({ format }, async (options, kernel, out) => {
    const tally = { found: 0 };
    await print(findings(kernel, tally), options.format, out);
    if (tally.found > 0) throw new Error(`This build does not fit ${tally.found} of the waiting runs.`);
  }),
  restored: command({}, async (_, kernel, out) => {
    const held = await kernel.db.transaction((tx) => holdUnfinished(kernel, tx));
    out.write(`Runs held: ${held}. List them with runs --status held, then release or cancel each.\n`);
  }),
  release: command({ target: target.optional(), all: z.boolean().optional() }, async ({ target, all }, kernel, out) => {
    if (!target === !all) throw new Error("Name one run, or give --all.");
    const ids = target
      ? [await runNamed(kernel.db, target)]
      : (await recordsOf(() => kernel.db).runs({ status: "held" })).map(({ id }) => id);
    let released = 0;
    for (const id of ids) if (await kernel.db.transaction((tx) => releaseRun(kernel, tx, id))) released++;
    if (target && !released) throw new Error(`No restore has held a run ${target}.`);
    out.write(`Runs released: ${released}.\n`);
  }),
  erase: command({ target: z.string(NAME_A_PERSON).trim().min(4, NAME_A_PERSON) }, async ({ target }, kernel, out) =>
    printLines([JSON.stringify(await erase(kernel, target))], out),
  ),
};
