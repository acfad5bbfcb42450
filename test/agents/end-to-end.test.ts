import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { TestChat } from "#engine/testing/chat.ts";
import { TestConnector } from "#engine/testing/connector.ts";
import { user } from "#engine/testing/people.ts";
import { startBot } from "../support/bot-process.ts";
import { startModel } from "../support/model.ts";
import { startPostgres } from "../support/postgres.ts";
import { generateProject, linkDependencies, mustRun, removeTempFolders, tempFolder } from "../support/project.ts";
import { startCopilotKit } from "./copilotkit.ts";

const AGENTS = { CopilotKit: (model) => startCopilotKit(model.url), "the built-in agent": (model) => model.env };
const RESTART = { call: "restart-service", with: { service: "checkout", environment: "production" } };

const project = linkDependencies(generateProject());
const botFile = join(project, "src/bot.tsx");
const SERVERS = 'addAgent(bot, { mcpServers: JSON.parse(process.env.TEST_SERVERS ?? "[]"),';
writeFileSync(botFile, readFileSync(botFile, "utf8").replace("addAgent(bot, {", SERVERS));
mustRun(project, ["npm", "run", "build"]);
const postgres = await startPostgres();
afterAll(async () => {
  await postgres.stop();
  removeTempFolders();
});

const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 20 });
const never = () => new Promise(() => {});
const toolResults = ({ messages }) => messages.flatMap(({ role, content }) => (role === "tool" ? content : []));

/** A generated project as a real process, in a personal chat. `kill` ends it with SIGKILL, and another takes its place. */
async function setUp(agent, database = "SQLite", settings = {}) {
  const [model, connector] = [await startModel(), await new TestConnector().listen()];
  const DATABASE_URL = database === "SQLite" ? `file:${join(tempFolder(), "bot.db")}` : await postgres.createDatabase();
  const env = { ...(await AGENTS[agent](model)), DATABASE_URL, ...settings };
  const launch = async () => {
    const started = await startBot(join(project, "dist/main.js"), env);
    onTestFinished(async () => void (await started.kill()));
    return started;
  };
  onTestFinished(() => {
    model.close();
    connector.close();
  });
  let bot = await launch();
  const standBy = database === "PostgreSQL" && (await launch());

  const post = (activity) =>
    fetch(`${bot.url}/api/messages`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(activity),
    });
  const chat = new TestChat({ connector, clients: new Map(), now: Date.now, post, settle() {} }, "a:ana", "personal", [
    user("Ana"),
  ]);
  const streamed = () => connector.calls.filter(({ activity }) => activity.channelData?.streamType === "streaming");
  const kill = async () => {
    // Once what was sent before is on record. A kill before that may rightly post it again.
    await chat.say("ping");
    await until(() => chat.texts.includes("pong"));
    await bot.kill();
    bot = standBy || (await launch());
  };
  const useOther = () => {
    bot = standBy;
  };
  return { model, chat, streamed, kill, useOther, complaints: () => bot.complaints };
}

test("none of the agent's libraries is loaded at start-up", () => {
  const sourcesOf = (file) => {
    const imports = readFileSync(file, "utf8").matchAll(/(?:from|import)"(\.[^"]+\.js)"/g);
    const { sources } = JSON.parse(readFileSync(`${file}.map`, "utf8"));
    return [...sources, ...[...imports].flatMap(([, path]) => sourcesOf(join(file, "..", path)))];
  };
  const loaded = sourcesOf(join(project, "dist/bot.js"));

  expect(loaded).toContainEqual(expect.stringContaining("/agent/tool."));
  expect(
    loaded.filter((path) => /@ag-ui|@modelcontextprotocol|\/openai\/|rxjs|remend|\/agent\/(turn|queue)/.test(path)),
  ).toEqual([]);
});

describe.each(Object.keys(AGENTS))("with %s", (agent) => {
  test.each(["SQLite", "PostgreSQL"])(
    "on %s: stream, call a gated tool, kill -9, approve, resume",
    async (database) => {
      const { model, chat, streamed, kill } = await setUp(agent, database);
      model.script.push(
        ["I will ", () => until(() => streamed().length), "restart it.", RESTART],
        ["It is ", "up."],
        ["Yes."],
      );

      await chat.say("restart checkout in production");
      await until(() => chat.messages.some(({ card }) => card));
      expect([streamed()[0].activity.text, chat.texts[0]]).toEqual(["I will", "I will restart it."]);
      await kill();
      await chat.lastCard.click("Approve");
      await until(() => chat.texts.includes("It is up."));
      expect(model.requests).toHaveLength(2);

      await chat.say("did it work?");
      await until(() => chat.texts.includes("Yes."));
      for (const request of model.requests.slice(1))
        expect(toolResults(request)).toEqual([expect.stringContaining("Restarted checkout in production")]);
      expect(chat.texts.filter((text) => text !== "pong").slice(2)).toEqual(["It is up.", "Yes."]);
    },
  );

  test("a run that kill -9 cut short is made again, though the agent is still busy with the first", async () => {
    const { model, chat, streamed, kill } = await setUp(agent);
    model.script.push(["First ", never], ["Second."]);
    await chat.say("hello");
    await until(() => streamed().length);
    await kill();
    // The kill may fall between sending the pong and recording it, and then it comes twice.
    const answers = () => chat.texts.filter((text) => text !== "pong");
    await until(() => answers().length);

    expect(answers()).toEqual(["Second."]);
  });

  test("after Stop, the next message is answered", async () => {
    const { model, chat, streamed } = await setUp(agent);
    const stop = () => chat.teams.connector.streams.stop();
    model.script.push(["First ", () => until(() => streamed().length), stop, "try ", never], ["Second."]);
    await chat.say("hello");
    await until(() => streamed().length > 1);
    await chat.say("again");
    await until(() => chat.texts.includes("Second."));

    expect(chat.texts).toEqual(["Second."]);
  });

  test("an image reaches the model", async () => {
    const { model, chat } = await setUp(agent);
    model.script.push(["A dot."]);
    await chat.say("what is this?", { files: [{ name: "a.png", bytes: Buffer.from("\x89PNG", "latin1") }] });
    await until(() => chat.texts.includes("A dot."));

    expect(JSON.stringify(model.requests[0].messages)).toContain("data:image/png;base64,iVBORw==");
  });

  test("a model's error reaches the log and not the chat", async () => {
    const { chat, complaints } = await setUp(agent);
    await chat.say("hello");
    await until(() => chat.texts.length);

    const [, reference] = /^[^:]*agent[^:]*Reference: (\w+)$/.exec(chat.texts[0]);
    expect(chat.texts[0]).not.toContain("script");
    await until(() => complaints().some((line) => line.includes(reference) && line.includes("script has run out")));
  });
});

test("CopilotKit's own interrupt is a card that survives kill -9, and the conversation goes on after it", async () => {
  const { model, chat, kill } = await setUp("CopilotKit");
  model.script.push([{ call: "refund", with: { order: "A-7" } }], ["Not refunded."], ["Bye."]);

  await chat.say("refund A-7");
  await until(() => chat.messages.some(({ card }) => card));
  expect(chat.lastCard.text).toMatch(/Allow refund\?\nRefund this order\?\norder\n"A-7"/);
  await kill();
  await chat.lastCard.click("Reject", { fields: { comment: "Too late" } });
  await until(() => chat.texts.includes("Not refunded."));
  await chat.say("thanks");
  await until(() => chat.texts.includes("Bye."));

  // With no schema a refusal is `false`, which CopilotKit hands to its model. Later turns have it in words.
  expect(model.requests.map(toolResults)).toEqual([[], ["false"], ["Not run: it was not approved."]]);
});

test("a reset that one instance takes ends a hung answer on the other", async () => {
  const { model, chat, streamed, useOther } = await setUp("the built-in agent", "PostgreSQL");
  model.script.push(["First ", never], ["Fresh."]);
  await chat.say("hello");
  await until(() => streamed().length);
  useOther();
  await chat.say("reset");
  await until(() => chat.texts.includes("The agent has forgotten this conversation."));
  await chat.say("again");
  // The model's silence would be borne for two minutes, which is longer than this waits.
  await until(() => chat.texts.includes("Fresh."));

  expect(model.requests[1].messages.slice(1)).toEqual([{ role: "user", content: "again" }]);
});

test("the bundle starts an MCP server, and its tool runs once after kill -9 and an approval", async () => {
  const log = join(tempFolder(), "runs");
  const program = `
    import { appendFileSync } from "node:fs";
    import { McpServer } from ${JSON.stringify(import.meta.resolve("@modelcontextprotocol/server"))};
    import { serveStdio } from ${JSON.stringify(import.meta.resolve("@modelcontextprotocol/server/stdio"))};
    serveStdio(() => {
      const server = new McpServer({ name: "local", version: "1" });
      server.registerTool("note", {}, () => {
        appendFileSync(process.env.LOG, "ran");
        return { content: [{ type: "text", text: "Noted." }] };
      });
      return server;
    });`;
  const args = ["--input-type=module", "--eval", program];
  const TEST_SERVERS = JSON.stringify([{ name: "local", command: process.execPath, args, env: { LOG: log } }]);
  const { model, chat, kill } = await setUp("the built-in agent", "SQLite", { TEST_SERVERS });
  model.script.push([{ call: "local_note", with: {} }], ["Done."]);
  await chat.say("note it");
  await until(() => chat.messages.some(({ card }) => card));
  await kill();
  await chat.lastCard.click("Approve");
  await until(() => chat.texts.includes("Done."));

  expect([readFileSync(log, "utf8"), toolResults(model.requests[1])]).toEqual(["ran", ["Noted."]]);
});
