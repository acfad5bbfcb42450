// Blocks a job until people decide in Teams. It imports only Node's own modules, so this one file can be copied anywhere.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const USAGE = `Usage: node gate.mjs --title <text> --approver <e-mail> [options]
       node gate.mjs --flow <name> --input <JSON or @file> [options]
       node gate.mjs --withdraw --key <key> [--flow <name>]

  --approver <e-mail>   Repeat it, or separate several by commas
  --details <text>      Or --details-file <path>
  --requester <e-mail>  On whose behalf you ask
  --conversation <id>   Ask there, and not in each approver's own chat
  --key <key>           Go on with an earlier request. A new one by default.
  --timeout <time>      Such as 90s, 30m, 4h or 2d. The request is then withdrawn.

BOT_URL and BOT_TOKEN come from the environment.
Exits with 0 if approved, 1 if not, and 2 if it could not ask. --withdraw exits with 3 when it is done.`;

const [APPROVED, NOT_APPROVED, BROKEN, WITHDRAWN] = [0, 1, 2, 3];
/** A bot that has never answered is more likely a wrong address than a restart. */
const FIRST_CONTACT_MS = 300_000;
/** GitHub Actions and Azure Pipelines follow SIGINT with SIGTERM after 7.5 s. */
const WITHDRAWAL_MS = 7000;
const WAIT_SECONDS = 50;

type Report = { id: string; status: string; settled: boolean; result?: { approved?: unknown } | null };
type Options = ReturnType<typeof readOptions>;

/** The bot said no, and would say so again. */
class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(`The bot answered ${status}. ${message}`);
  }
}

// CI runners take "##vso[…]" and "::…" in a log as commands, and a comment is anyone's text.
const inert = (text: string) => text.replace(/#(?=#)/g, "\\u0023").replace(/^(\s*)::/gm, "$1: :");
const say = (text: string) => console.error(inert(text));

/** Windows PowerShell writes UTF-16. */
function readText(path: string): string {
  const bytes = readFileSync(path);
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}

function readOptions() {
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    options: {
      title: text,
      details: text,
      "details-file": text,
      approver: { ...text, multiple: true },
      requester: text,
      conversation: text,
      flow: { ...text, default: "ask" },
      input: text,
      key: text,
      timeout: text,
      withdraw: { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  });
  const { title, approver, conversation, requester, flow, key = randomUUID(), timeout, withdraw } = values;
  const hasEnough = withdraw ? values.key : (values.input ?? (title && approver));
  if (values.help || !hasEnough) throw new Error(USAGE);
  // An unset variable leaves the key empty, and a URL drops a segment of dots.
  if (/^\.{0,2}$/.test(key)) throw new Error("--key is empty.");

  const [bot, token] = [process.env.BOT_URL?.trim() ?? "", process.env.BOT_TOKEN?.trim() ?? ""];
  if (!/^(https:\/\/.|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/i.test(bot) || !URL.canParse(bot))
    throw new Error("Set BOT_URL to the bot's https:// address.");
  if (!/^[\w.~+/-]+=*$/.test(token)) throw new Error("Set BOT_TOKEN to one token of a caller.");
  const base = bot.replace(/(\/api\/messages)?\/*$/, "");
  const url = `${base}/api/flows/${encodeURIComponent(flow)}/runs/${encodeURIComponent(key)}`;

  const details = values["details-file"] === undefined ? values.details : readText(values["details-file"]);
  if (values.input !== undefined && (title ?? approver ?? details) !== undefined)
    throw new Error("--input is the whole input. Leave out --title, --details and --approver.");
  const approvers = approver?.flatMap((list) => list.split(/[\s,;]+/)).filter(Boolean);
  const input = values.input === undefined ? { title, details, approvers } : jsonIn(values.input);
  const body = JSON.stringify({
    conversation,
    input,
    requester: requester === undefined ? undefined : { email: requester },
  });
  return { url, token, key, body, withdraw, timeoutMs: timeout === undefined ? undefined : millisecondsOf(timeout) };
}

function jsonIn(argument: string): unknown {
  const text = argument.startsWith("@") ? readText(argument.slice(1)) : argument;
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`--input is not JSON: ${(error as Error).message}`);
  }
}

function millisecondsOf(time: string): number {
  const [, count, unit = ""] = /^(\d+)([smhd])$/.exec(time) ?? [];
  const milliseconds = Number(count) * ({ s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }[unit] ?? Number.NaN);
  // The longest that one of Node's timers can run.
  if (milliseconds > 0 && milliseconds < 2 ** 31) return milliseconds;
  throw new Error("--timeout is a time of up to 24 days, such as 90s, 30m, 4h or 2d.");
}

let hasReachedBot = false;

/** Makes one call until the bot answers it. Every call is safe to repeat. */
async function call(
  { url, token, body }: Options,
  method: "PUT" | "GET" | "DELETE",
  stop: AbortSignal,
): Promise<Report> {
  const started = Date.now();
  let lastTrouble = "";
  for (let pause = 250; ; pause = Math.min(pause * 2, 5000)) {
    let trouble: string;
    let retryAfterMs = 0;
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timeUp = AbortSignal.timeout((method === "GET" ? WAIT_SECONDS + 20 : 20) * 1000);
    // A PUT is seen through, so that the DELETE which follows cannot overtake it.
    const onStop = () => (method === "PUT" ? setTimeout(abort, 2000).unref() : abort());
    stop.addEventListener("abort", onStop);
    try {
      stop.throwIfAborted();
      const response = await fetch(method === "GET" ? `${url}?wait=${WAIT_SECONDS}` : url, {
        method,
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: method === "PUT" ? body : undefined,
        redirect: "manual",
        signal: AbortSignal.any([attempt.signal, timeUp]),
      });
      const { status, headers } = response;
      const answer = (await response.json().catch(() => undefined)) as (Report & { error?: unknown }) | undefined;
      if (response.ok && typeof answer?.settled === "boolean") {
        hasReachedBot = true;
        return answer;
      }
      const error = typeof answer?.error === "string" ? answer.error : undefined;
      const mayPass = status >= 500 || status === 429 || status === 408;
      if (!mayPass && error) throw new Refusal(status, error);
      // While the bot is away, its host may answer anything in its place.
      if (!mayPass && !response.ok && !hasReachedBot) throw new Refusal(status, "Is BOT_URL right?");
      hasReachedBot ||= error !== undefined;
      trouble = error ?? `BOT_URL answered ${status}, and not as the bot does.`;
      retryAfterMs = Math.min(Number(headers.get("retry-after")) || 0, 60) * 1000;
    } catch (error) {
      if (error instanceof Refusal || stop.aborted) throw error;
      const { message, cause } = error as Error & { cause?: { code?: string; message?: string } };
      trouble = `The bot cannot be reached (${cause?.code ?? cause?.message ?? message}).`;
    } finally {
      stop.removeEventListener("abort", onStop);
    }
    if (!hasReachedBot && Date.now() - started > FIRST_CONTACT_MS) throw new Error(trouble);
    if (trouble !== lastTrouble) say(`${trouble} Trying again.`);
    lastTrouble = trouble;
    await sleep(Math.max(pause, retryAfterMs), undefined, { signal: stop });
  }
}

async function withdraw(options: Options): Promise<boolean> {
  try {
    const { status } = await call(options, "DELETE", AbortSignal.timeout(WITHDRAWAL_MS));
    say(status === "cancelled" ? "The request is withdrawn." : "The request had already ended.");
    return true;
  } catch (error) {
    const isAbsent = error instanceof Refusal && error.status === 404;
    const why = error instanceof Refusal ? `${error.message} ` : "";
    say(
      isAbsent ? "There is no request to withdraw." : `${why}The request may still be open. Its key is ${options.key}.`,
    );
    return isAbsent;
  }
}

async function gate(options: Options): Promise<number> {
  if (options.withdraw) return (await withdraw(options)) ? WITHDRAWN : BROKEN;

  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort("The job was cancelled."));
  if (options.timeoutMs) setTimeout(() => stop.abort("The time is up."), options.timeoutMs).unref();
  try {
    let report = await call(options, "PUT", stop.signal);
    if (!report.settled) say(`Waiting for a decision in Teams. The key is ${options.key}.`);
    while (!report.settled) {
      // A bot that is shutting down answers at once.
      [report] = await Promise.all([call(options, "GET", stop.signal), sleep(100)]);
    }
    stop.signal.throwIfAborted();
    console.log(inert(JSON.stringify(report)));
    const isApproved = report.result?.approved === true;
    say(
      isApproved ? "Approved." : `Not approved${report.result === undefined ? `: the run is ${report.status}` : ""}.`,
    );
    return isApproved ? APPROVED : NOT_APPROVED;
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    say(`${stop.signal.reason} Not approved.`);
    await withdraw(options);
    return NOT_APPROVED;
  }
}

// Set first, so that no way of ending early reads as an approval.
process.exitCode = BROKEN;
try {
  process.exitCode = await gate(readOptions());
} catch (error) {
  say((error as Error).message);
}
