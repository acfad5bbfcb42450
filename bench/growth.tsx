import { randomUUID } from "node:crypto";
import { cpSync } from "node:fs";
import { setImmediate as nextTick } from "node:timers/promises";
import { BOT, TENANT_ID, user } from "#engine/testing/people.ts";
import { Cell, parseCardAction, Row, renderAdaptiveCard, Table, Text } from "#kit";
import { bin, commitAll, edit, mustRun, tempFolder } from "../test/support/project.ts";
import { makeRelease } from "../test/support/release.ts";
import { type AgentBot, launchWithAgent } from "./agent.ts";
import { launch } from "./rig/bot.ts";
import { type Figures, median, medianMs, millisecondsOf } from "./rig/measure.ts";
import { fixtureBot } from "./rig/programs.ts";
import type { Teams } from "./rig/teams.ts";

const listOf = <Item,>(count: number, item: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => item(index));

/** How much longer each job takes on ten times its usual input. Linear growth gives at most 10. */
export async function growth(teams: Teams): Promise<Figures> {
  const bot = await launch(await fixtureBot("extremes.tsx"));
  const [remote, builtIn] = [await launchWithAgent("remote"), await launchWithAgent("built-in")];
  const next = makeRelease("99.0.0", (template) => edit(template, "src/bot.tsx", (text) => `// A fix.\n${text}`));

  const jobs: Array<[string, number, (size: number) => Promise<number>]> = [
    ["render a table (rows)", 50, (rows) => medianMs(200, () => renderAdaptiveCard(tableOf(rows)))],
    [
      "render a text (characters)",
      5000,
      (length) => medianMs(200, () => renderAdaptiveCard(<Text>{"word ".repeat(length / 5)}</Text>)),
    ],
    ["render a card that ten times the size must shorten (paragraphs)", 20, paragraphsMs],
    ["render a card that must be shortened already (paragraphs)", 200, paragraphsMs],
    ["decode a click from its JSON (inputs)", 20, (inputs) => readMs(JSON.stringify(clickOf(inputs)))],
    ["decode a click that is parsed already (inputs)", 20, (inputs) => decodeMs(clickOf(inputs))],
    ["stream a remote agent's answer, CPU (tokens)", 500, (tokens) => streamMs(remote, tokens)],
    ["stream the built-in agent's answer, CPU (tokens)", 500, (tokens) => streamMs(builtIn, tokens)],
    ["answer after a history, CPU (turns)", 5, (turns) => nextTurnMs(remote, turns)],
    [
      "run and replay a flow (steps)",
      50,
      (steps) => medianMs(9, async () => teams.approve(bot.port, await teams.ask(bot.port, `long ${steps}`))),
    ],
    [
      "ask and answer in a row (questions)",
      3,
      (questions) => medianMs(41, () => interview(teams, bot.port, questions)),
    ],
    ["update a project (lines of edits)", 2000, (lines) => updateMs(next, lines)],
  ];
  const figures: Figures = {};
  for (const [name, size, measure] of jobs) {
    await measure(size);
    const [usual, tenfold] = [await measure(size), await measure(size * 10)];
    figures[name] = { "usual size": size, "usual ms": usual, "tenfold ms": tenfold, growth: tenfold / usual };
  }
  for (const one of [bot, remote, builtIn]) await one.stop();
  return figures;
}

const tableOf = (rows: number) => (
  <Table columns={["Name", "Count"]}>
    {listOf(rows, (index) => (
      <Row>
        <Cell>Item {index}</Cell>
        <Cell>{index}</Cell>
      </Row>
    ))}
  </Table>
);

function paragraphsMs(count: number): Promise<number> {
  const paragraphs = listOf(count, () => <Text bold>{"word ".repeat(40)}</Text>);
  return medianMs(200, () => renderAdaptiveCard(paragraphs));
}

async function interview(teams: Teams, port: number, questions: number): Promise<void> {
  let asked = await teams.ask(port, `interview ${questions}`);
  for (let answered = 0; answered < questions; answered++) asked = await teams.approve(port, asked);
}

const clickOf = (inputs: number) => ({
  type: "message",
  id: "1800000000002",
  replyToId: "1800000000001",
  channelId: "msteams",
  serviceUrl: "https://smba.trafficmanager.net/teams/",
  from: user("Ana"),
  recipient: BOT,
  conversation: { id: "a:1", conversationType: "personal", tenantId: TENANT_ID },
  value: { ckActionId: "ck:1", ...Object.fromEntries(listOf(inputs, (index) => [`field${index}`, `Text ${index}`])) },
});

const readMs = (body: string) => medianMs(2000, () => parseCardAction(JSON.parse(body)));
const decodeMs = (click: object) => medianMs(2000, () => parseCardAction(click));

const MARKDOWN =
  "Run **this** with `care`, as [the guide](https://example.com) says:\n\n- one\n- _two_\n\n```sh\nls\n```\n\n";
const TOKENS = MARKDOWN.match(/.{1,4}/gs) ?? [];

const newChats = (count: number) => listOf(count, () => randomUUID());

/** The bot's CPU for one answer, as the mean over these chats. */
async function answerMs(bot: AgentBot, acts: Parameters<AgentBot["answer"]>[0], chats: string[]) {
  const before = await bot.cpuMs();
  for (const chat of chats) await bot.answer(acts, chat);
  return ((await bot.cpuMs()) - before) / chats.length;
}

/** Each token is a chunk of its own on the wire. */
function streamMs(bot: AgentBot, tokens: number): Promise<number> {
  const acts = listOf(Math.round(tokens / TOKENS.length), () => TOKENS)
    .flat()
    .flatMap((token) => [token, () => nextTick()]);
  return answerMs(bot, acts, newChats(5));
}

async function nextTurnMs(bot: AgentBot, turns: number): Promise<number> {
  const acts = [MARKDOWN.repeat(20)];
  const chats = newChats(10);
  await answerMs(bot, acts, listOf(turns, () => chats).flat());
  return answerMs(bot, acts, chats);
}

async function updateMs(release: string[], lines: number): Promise<number> {
  const project = tempFolder();
  mustRun(project, [...bin, "new", ".", "--yes", "--skip-install"]);
  edit(project, "src/bot.tsx", (text) => text + listOf(lines, (index) => `// Line ${index}\n`).join(""));
  commitAll(project);
  const taken: number[] = [];
  for (const copy of listOf(3, tempFolder)) {
    cpSync(project, copy, { recursive: true });
    taken.push(await millisecondsOf(() => mustRun(copy, [...release, "update", "--skip-install"])));
  }
  return median(taken);
}
