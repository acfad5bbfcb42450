import { Writable } from "node:stream";
import { inject } from "vitest";
import * as z from "zod";
import { operate } from "#engine/operator/index.ts";
import { Button, defineBot, defineFlow, Text } from "#kit";
import { startTeams, user } from "#kit/testing";
import { createDatabase } from "./postgres.ts";

export const [ana, ben, cy, dee] = ["Ana", "Ben", "Cy", "Dee"].map(user);

/** The testing kit on this suite's database: PostgreSQL in the `postgres` project, and SQLite otherwise. */
export async function start(bot, options = {}) {
  const server = inject("postgres");
  const env = { ...(server && { DATABASE_URL: await createDatabase(server) }), ...options.env };
  return startTeams(bot, { ...options, env });
}

export const YesNo = ({ text = "Deploy?", children = null }) => [
  <Text>{text}</Text>,
  children,
  <Button value="yes">Approve</Button>,
  <Button value="no" rejects>
    Reject
  </Button>,
];

/** A bot that starts this flow on any message. */
export function botOf(run, { actions = [], ...options } = {}) {
  const flow = defineFlow("test", z.any(), run, options);
  const bot = defineBot({ flows: [flow], actions });
  bot.onMessage(({ thread, text }) => thread.start(flow, text));
  return Object.assign(bot, { flow });
}

/** Asks one question in a group chat. `answers` gets how it ended, through a step, so that it counts each ending. */
export async function ask(options = {}, card = <YesNo />, teamsOptions = {}) {
  const answers = [];
  const bot = botOf(async ({ thread, step }) => {
    const answer = await thread.awaitChoice(card, { name: "question", ...options });
    await step("note", () => answers.push(answer));
  });
  const teams = await start(bot, teamsOptions);
  const chat = teams.groupChat(ana, ben, cy, dee);
  return { teams, chat, answers, bot };
}

export async function asked(...args) {
  const setting = await ask(...args);
  await setting.chat.say("go");
  return { ...setting, card: setting.chat.lastCard };
}

/** Runs the operator command on the bot's database. */
export async function operator(teams, ...args) {
  const output = { stdout: "", stderr: "" };
  const into = (name) =>
    new Writable({
      write(chunk, _, done) {
        output[name] += chunk;
        done();
      },
    });
  const code = await operate(teams.app.runtime.bot, () => teams.settings, args, {
    stdout: into("stdout"),
    stderr: into("stderr"),
  });
  return {
    code,
    ...output,
    rows: () =>
      output.stdout
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}

/** A promise to hold a step or handler open with, and one that says when it has been reached. */
export function gate() {
  let open = () => {};
  let arrive = () => {};
  const opened = new Promise((resolve) => (open = resolve));
  const reached = new Promise((resolve) => (arrive = resolve));
  const pass = () => {
    arrive();
    return opened;
  };
  return { open, reached, pass };
}
