import { onTestFinished } from "vitest";
import type { Bot, FlowContext } from "#kit";
import { ana, botOf, operator, start, YesNo } from "../../../test/support/teams.tsx";
import { serve } from "../server/serve.ts";
import { createLog } from "../support/log.ts";

type Run = (flow: FlowContext<string>) => unknown;

export const question = (thread, name = "question", options = {}) =>
  thread.awaitChoice(<YesNo text={name} />, { name, ...options });

export async function running(run: Run, options?) {
  const teams = await start(botOf(run), options);
  const chat = teams.personalChat(ana);
  await chat.say("go");
  return { teams, chat };
}

/** As in production: replay is lenient, and a failure does not fail the test. Nothing has been started yet. */
export async function deployed(run: Run | Bot, env = {}) {
  const teams = await start(
    botOf(() => {}),
    { allowFailures: true, env },
  );
  await teams.restart(typeof run === "function" ? botOf(run) : run);
  const chat = teams.personalChat(ana);
  /** Starts a run, and does not wait for it. */
  const go = (text = "go") => teams.post(chat.activity({ text }));
  return { teams, chat, go };
}

/** A second instance on the same database and clock. */
export async function beside(teams, bot) {
  const app = await serve(bot, teams.settings, { log: createLog("silent"), now: teams.now });
  onTestFinished(() => app.close(0).catch(() => {}));
  return app;
}

export const runsOf = async (teams) => (await operator(teams, "runs", "--status", "all")).rows();
export const trailOf = async (teams) => (await operator(teams, "audit")).rows();

/** Resolves the first run, and lets the bot take it up. */
export async function resolve(teams, ...flags) {
  const outcome = await operator(teams, "resolve", (await runsOf(teams))[0].id, ...flags);
  await teams.advance("1s");
  return outcome;
}
