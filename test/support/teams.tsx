import { Writable } from "node:stream";
import { assert, inject, onTestFinished, vi } from "vitest";
import * as z from "zod";
import { Routine } from "#engine/kernel/tasks.ts";
import { operate } from "#engine/operator/index.ts";
import type { TeamsOptions } from "#engine/testing/hosted-bot.ts";
import {
  type Answer,
  type Bot,
  type BotParts,
  Button,
  type Content,
  defineBot,
  defineFlow,
  type FlowContext,
  type FlowThread,
  Text,
} from "#kit";
import { startTeams, type TestTeams, user } from "#kit/testing";
import { createDatabase } from "./postgres.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** The server's address, in the `postgres` project only. */
    postgres?: string;
  }
}

export type AskOptions = Partial<Parameters<FlowThread["awaitChoice"]>[1]>;

export const [ana, ben, cy, dee] = ["Ana", "Ben", "Cy", "Dee"].map(user);

/** The testing kit on this suite's database: PostgreSQL in the `postgres` project, and SQLite otherwise. */
export async function start(bot: Bot, options: TeamsOptions = {}) {
  const server = inject("postgres");
  const env = { ...(server && { DATABASE_URL: await createDatabase(server) }), ...options.env };
  return startTeams(bot, { ...options, env });
}

/**
 * For the rest of the test, bots neither poll nor beat: whatever they do, they have been told to. The clock by which
 * an instance comes to doubt that it is listed stands at 0, and is returned.
 */
export function stopPolling() {
  vi.spyOn(Routine.prototype, "schedule").mockImplementation(() => {});
  onTestFinished(() => void vi.restoreAllMocks());
  return vi.spyOn(performance, "now").mockReturnValue(0);
}

export const YesNo = ({ text = "Deploy?", children = null }: { text?: string; children?: Content }) => [
  <Text>{text}</Text>,
  children,
  <Button value="yes">Approve</Button>,
  <Button value="no" rejects>
    Reject
  </Button>,
];

/** A bot that starts this flow on any message. */
export function botOf(
  run: (context: FlowContext<z.output<z.ZodAny>>) => unknown,
  { actions = [], ...options }: Pick<BotParts, "actions"> & { pipeline?: boolean } = {},
) {
  const flow = defineFlow("test", z.any(), async (context) => run(context), options);
  const bot = defineBot({ flows: [flow], actions });
  bot.onMessage(({ thread, text }) => thread.start(flow, text));
  return Object.assign(bot, { flow });
}

/** Asks one request in a group chat. `answers` gets how it ended, through a step, so that it counts each ending. */
export async function ask(options: AskOptions = {}, card: Content = <YesNo />, teamsOptions: TeamsOptions = {}) {
  const answers: Answer[] = [];
  const bot = botOf(async ({ thread, step }) => {
    const answer = await thread.awaitChoice(card, { name: "question", ...options });
    await step("note", () => answers.push(answer));
  });
  const teams = await start(bot, teamsOptions);
  const chat = teams.groupChat(ana, ben, cy, dee);
  return { teams, chat, answers, bot };
}

export async function asked(...args: Parameters<typeof ask>) {
  const setting = await ask(...args);
  await setting.chat.say("go");
  return { ...setting, card: setting.chat.lastCard };
}

/** Fails the test unless the request was answered. */
export function answered(answer: Answer | undefined) {
  assert(answer?.status === "answered", `The request is ${answer?.status ?? "open"}.`);
  return answer;
}

/** Runs the operator command on the bot's database. */
export async function operator(teams: TestTeams, ...args: string[]) {
  const output = { stdout: "", stderr: "" };
  const into = (name: keyof typeof output) =>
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
  const { promise: opened, resolve: open } = Promise.withResolvers<void>();
  const { promise: reached, resolve: arrive } = Promise.withResolvers<void>();
  const pass = () => {
    arrive();
    return opened;
  };
  return { open, reached, pass };
}
