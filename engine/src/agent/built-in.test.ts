import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startModel } from "../../../test/support/model.ts";
import { ana, start } from "../../../test/support/teams.tsx";
import { agentSettingsOf } from "../settings/agent.ts";
import { readSettings } from "../settings/index.ts";
import { listenOnLoopback } from "../testing/loopback.ts";
import { Reasoning, unseal } from "./reasoning.ts";
import { agentBot, never, payTool } from "./test-support.ts";

async function withModel(script, allowFailures = false, envOf = (_url: string) => ({}), overrides = {}) {
  const model = await startModel(...script);
  onTestFinished(model.close);
  const { tool, ran } = payTool({ approval: "never", ...overrides });
  const env = { ...model.env, AGENT_TIMEOUT_SECONDS: "2", ...envOf(model.url) };
  const teams = await start(agentBot({ instructions: "Be brief.", tools: [tool] }), { env, allowFailures });
  return { model, ran, teams, chat: teams.personalChat(ana) };
}

test("the model gets the instructions, the tools and each parallel call's result", async () => {
  const calls = ["A", "B"].map((to) => ({ call: "pay", with: { to } }));
  const { model, chat, ran } = await withModel([
    ["Paying.", ...calls],
    ["Both ", "paid."],
  ]);
  await chat.say("pay");

  expect([chat.texts, ran.length]).toEqual([["Paying.", "Both paid."], 2]);
  const [system, , assistant, ...results] = model.requests[1].messages;
  expect(system.content).toContain("Be brief.");
  expect(results.map((one) => one.tool_call_id)).toEqual(assistant.tool_calls.map(({ id }) => id));
  expect(assistant.tool_calls[1].function).toEqual({ name: "pay", arguments: '{"to":"B"}' });
  expect(model.requests[0]).toMatchObject({
    url: "/v1/chat/completions",
    headers: { authorization: "Bearer test-key" },
    model: "stand-in",
    tools: [{ type: "function", function: { name: "pay", parameters: { required: ["to"] } } }],
  });
});

test.each([0, undefined])(
  "calls that all have the index %s stay apart, amid chunks with parts missing",
  async (index) => {
    const part = (call) => ({ chunk: { choices: [{ delta: { tool_calls: [{ index, ...call }] } }] } });
    const calls = ["A", "B"].flatMap((to) => [
      part({ id: to, function: { name: "pay", arguments: '{"to":' } }),
      part({ function: null }),
      part({ function: { name: null, arguments: `"${to}"}` } }),
    ]);
    const { chat, ran } = await withModel([[...calls, { chunk: { usage: {} } }], ["Paid."]]);
    await chat.say("pay");

    expect(ran.map(({ to }) => to).sort()).toEqual(["A", "B"]);
  },
);

test("images and PDFs reach the model, and a file that it cannot take is reported by name", async () => {
  const { model, chat } = await withModel([["Seen."]]);
  const bytes = Buffer.from([0xff, 0]);
  await chat.say("look", { files: ["a.png", "b.pdf", "c.docx"].map((name) => ({ name, bytes })) });

  expect(model.requests[0].messages[1].content.filter(({ type }) => type !== "text")).toEqual([
    { type: "image_url", image_url: { url: "data:image/png;base64,/wA=" } },
    { type: "file", file: { filename: "b.pdf", file_data: "data:application/pdf;base64,/wA=" } },
  ]);
  expect(chat.texts).toEqual([expect.stringContaining("could not read “c.docx”"), "Seen."]);
});

const call = { call: "pay", with: { to: "A" } };
test.each([
  ["is cut off at its length", [[call, { finish: "length" }]], "length"],
  ["ends with no reason", [[call, { finish: null }]], "the stream ended"],
  ["hangs", [[call, never]], "too long"],
  ["is refused", [], "script has run out"],
])("a completion that %s runs nothing, and only the log says why", async (_, script, why) => {
  const { chat, ran, teams } = await withModel(script, true);
  await chat.say("pay");

  expect([ran, chat.texts]).toEqual([[], [expect.stringContaining("Reference:")]]);
  expect(teams.logs.find(({ msg }) => msg === "agent failed")?.err.message).toContain(why);
});

const MODEL = { AGENT_MODEL_URL: "https://example.com/v1", AGENT_MODEL: "m", AGENT_MODEL_KEY: "hush" };
const ENTRA = { ...MODEL, AGENT_MODEL_KEY: "", AGENT_MODEL_AUTH: "entra" };
test.each<[Record<string, string>, string]>([
  [{ AGENT_ULR: "http://localhost:1" }, "Did you mean AGENT_URL?"],
  [{ AGENT_URL: "localhost:1" }, "AGENT_URL: use an http"],
  [{ AGENT_URL: "https://me:hush@example.com" }, "AGENT_URL: use an http"],
  [{ AGENT_URL: "http://localhost:1", AGENT_AUTH_HEADER: "Bearer hush" }, "AGENT_AUTH_HEADER: give the name"],
  [{ AGENT_AUTH_HEADER: "Authorization: hush" }, "AGENT_URL is missing"],
  [{ ...MODEL, AGENT_MODEL_AUTH: "entra" }, "uses no key"],
  [{ ...MODEL, AGENT_MODEL_AUTH: "msi" }, "use one of key, entra"],
  [{ ...ENTRA, AGENT_MODEL_URL: "https://eastus.api.cognitive.microsoft.com" }, "takes only keys"],
  [{ ...ENTRA, AGENT_MODEL_URL: "http://example.com/v1" }, "must be https://"],
  [{ ...ENTRA, AGENT_AUTH_HEADER: "Authorization: hush" }, "and so does"],
  [{ ...MODEL, AGENT_URL: "http://localhost:1" }, "both set"],
  ...Object.keys(MODEL).map((name): [Record<string, string>, string] => [
    { ...MODEL, [name]: "" },
    `${name} is missing`,
  ]),
])("the settings %j stop start-up", (env, problem) => {
  expect(() => readSettings(env)).toThrow(problem);
  expect(() => readSettings(env)).not.toThrow("hush");
});

test.each([
  ["https://example.openai.azure.com/", "https://example.openai.azure.com/openai/v1"],
  [
    "https://example.openai.azure.com/openai/deployments/m/chat/completions?api-version=1",
    "https://example.openai.azure.com/openai/v1",
  ],
  ["https://example.com/v1/chat/completions", "https://example.com/v1"],
])("the endpoint %s is read as %s", (AGENT_MODEL_URL, url) => {
  expect(agentSettingsOf({ ...MODEL, AGENT_MODEL_URL })?.url).toBe(url);
});

test.each([
  ["", "2024-10-21"],
  ["openai/deployments/m/chat/completions?api-version=2025-01-01-preview", "2025-01-01-preview"],
])("a regional endpoint with the path %j is asked by deployment, at the version %s", (path, version) => {
  const origin = "https://eastus.api.cognitive.microsoft.com";
  expect(agentSettingsOf({ ...MODEL, AGENT_MODEL_URL: `${origin}/${path}` })).toMatchObject({
    url: `${origin}/openai/deployments/m`,
    query: { "api-version": version },
    headers: { "api-key": "hush" },
  });
});

test("a gateway gets its api-version and the key as api-key", async () => {
  const path = "/openai/deployments/m/chat/completions?api-version=2024-10-21";
  const { model, chat } = await withModel([["Hi."]], false, (url) => ({ AGENT_MODEL_URL: url + path }));
  await chat.say("hello");

  expect(model.requests[0]).toMatchObject({ url: `/v1${path}`, headers: { "api-key": "test-key" } });
});

test("a gateway gets a header of its own, and no other", async () => {
  const env = { AGENT_MODEL_KEY: "", AGENT_AUTH_HEADER: "Ocp-Apim-Subscription-Key: abc" };
  const { model, chat } = await withModel([["Hi."]], false, () => env);
  await chat.say("hello");

  const { headers } = model.requests[0];
  expect([headers["ocp-apim-subscription-key"], headers.authorization]).toEqual(["abc", undefined]);
});

test("the managed identity signs in, as App Service serves it, and a refusal is told apart", async () => {
  const asked: URLSearchParams[] = [];
  const identity = createServer((request, response) => {
    const isFirst = asked.push(new URLSearchParams(request.url?.split("?")[1])) === 1;
    const token = { access_token: "entra-token", expires_on: Math.floor(Date.now() / 1000) + 86_400 };
    response.writeHead(isFirst ? 400 : 200, { "content-type": "application/json" });
    response.end(JSON.stringify(isFirst ? { message: "No such identity." } : token));
  });
  vi.stubEnv("IDENTITY_ENDPOINT", await listenOnLoopback(identity)).stubEnv("IDENTITY_HEADER", "secret");
  const model = await startModel(["One."], ["Two."]);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    identity.close().closeAllConnections();
    model.close();
  });
  const CLIENT_ID = "11111111-1111-4111-8111-111111111111";
  const settings = agentSettingsOf({ ...ENTRA, AGENT_MODEL_URL: model.url, BOT_TYPE: "UserAssignedMSI", CLIENT_ID });
  if (settings?.kind !== "built-in") throw new Error("Not the built-in agent.");
  const { serveBuiltIn } = await import("./built-in.ts");
  const body = JSON.stringify({ threadId: "t", runId: "r", tools: [], context: [], messages: [] });
  const run = () => serveBuiltIn(settings, { body }).text();

  expect(await run()).toMatch(/sign_in_failed.*Assign the managed identity 1111/);
  expect([await run(), await run()]).toEqual([expect.stringContaining("One."), expect.stringContaining("Two.")]);
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill("Bearer entra-token"));
  expect(asked.map((one) => [one.get("client_id"), one.get("resource")])).toEqual(
    Array(2).fill([CLIENT_ID, "https://cognitiveservices.azure.com"]),
  );
});

const refusal = (status, code, message = "hush") => ({ status, error: { code, message } });

test.each([
  [refusal(401, "invalid_api_key"), "refused the key"],
  [refusal(403, "PermissionDenied"), "refused the key"],
  [refusal(429, "insufficient_quota"), "quota is used up"],
  [refusal(429, "429"), "rate limit"],
  [refusal(404, "DeploymentNotFound"), "was not found"],
  [refusal(400, "content_filter"), "content filter"],
  [[{ finish: "content_filter" }], "content filter"],
  [refusal(503, null), "has a fault"],
])("the answer %j is told as “%s”", async (answer, words) => {
  const { chat } = await withModel([answer], true);
  await chat.say("hello");

  expect(chat.texts).toEqual([expect.stringContaining(words)]);
  expect(chat.texts[0]).not.toContain("hush");
});

const contentsOf = ({ messages }) => messages.slice(1).map(({ content }) => content);

test("what the content filter stops, a message or a result, does not stop the next message", async () => {
  const filter = (request) =>
    /rude|Payment/.test(contentsOf(request).join()) ? refusal(400, "content_filter") : ["OK."];
  const { chat } = await withModel([filter, filter, [call], filter, filter], true);
  for (const text of ["rude", "hello", "pay", "well?"]) await chat.say(text);

  const stopped = expect.stringContaining("content filter");
  expect(chat.texts).toEqual([stopped, "OK.", stopped, "OK."]);
});

describe("a model that reads only so much", () => {
  const reading = (most) => (request) =>
    contentsOf(request).join("").length > most ? refusal(400, "context_length_exceeded") : ["OK."];

  test("answers with less of the history, says so, and is not sent the rest again", async () => {
    const { chat, model } = await withModel(Array(9).fill(reading(350)));
    for (const letter of "abcd") await chat.say(letter.repeat(100));
    await chat.say("e");

    expect(chat.texts).toEqual(["OK.", "OK.", "OK.", "OK.", expect.stringContaining("forgotten its earlier"), "OK."]);
    expect(
      model.requests.slice(3).map((one) =>
        contentsOf(one)
          .map(([first]) => first)
          .join(""),
      ),
    ).toEqual(["aObOcOd", "cOd", "cOdOe"]);
  });

  test("gets a long result shortened, and the tool runs once", async () => {
    let runs = 0;
    const run = () => `${++runs}`.repeat(9000);
    const { chat } = await withModel([[call], ...Array(5).fill(reading(3000))], false, undefined, { run });
    await chat.say("pay");

    expect([chat.texts, runs]).toEqual([["OK."], 1]);
  });

  test("loses nothing but the message, if that alone is too long", async () => {
    const { chat, model } = await withModel(Array(9).fill(reading(50)));
    for (const text of ["one", "x".repeat(60), "two"]) await chat.say(text);

    expect(chat.texts).toEqual(["OK.", expect.stringContaining("more than the model can read"), "OK."]);
    expect(contentsOf(model.requests.at(-1))).toEqual(["one", "OK.", "two"]);
  });
});

test("reasoning goes back with its call after a restart, and never to the chat", async () => {
  const delta = (delta) => ({ chunk: { choices: [{ delta }] } });
  const text = (text, more = {}) => ({ type: "reasoning.text", index: 0, text, ...more });
  const encrypted = { type: "reasoning.encrypted", index: 1, data: "xyz" };
  const extra_content = { google: { thought_signature: "sig" } };
  const first = [
    delta({ reasoning_content: "I should ", reasoning_details: [text("A")] }),
    delta({ reasoning_content: "pay.", reasoning_details: [text("B", { signature: "s" }), encrypted] }),
    ...["<thi", "nk>Hm.</th", "ink>\n\n", "Paying."],
    delta({ tool_calls: [{ index: 0, id: "c", function: { name: "pay", arguments: '{"to":"A"}' }, extra_content }] }),
  ];
  const script = [first, ["<think>Done?</think>Paid."]];
  const { chat, model, teams } = await withModel(script, false, undefined, { approval: "always" });
  await chat.say("pay");
  await teams.restart();
  await chat.lastCard.click("Approve");

  expect(model.requests[1].messages[2]).toMatchObject({
    content: "<think>Hm.</think>Paying.",
    reasoning_content: "I should pay.",
    reasoning_details: [text("AB", { signature: "s" }), encrypted],
    tool_calls: [{ extra_content }],
  });
  expect([chat.texts[0], chat.lastMessage.text]).toEqual(["Paying.", "Paid."]);
  expect(JSON.stringify(teams.connector.calls)).not.toMatch(/Hm\.|Done\?|I should/);
});

test.each([
  ["\n<think>a < b</think>\n Yes, <think> is a tag.", "Yes, <think> is a tag."],
  ["<think>never closed", ""],
  ["<thing> stays", "<thing> stays"],
  ["<th", "<th"],
])("%j shows as %j, wherever it is split", (text, shown) => {
  for (let size = 1; size <= text.length; size++) {
    const reasoning = new Reasoning();
    const parts = text.match(new RegExp(`.{1,${size}}`, "gs")) ?? [];
    expect(parts.map((part) => reasoning.read({}, part)).join("") + reasoning.rest).toBe(shown);
  }
});

test("another model is not sent this one's reasoning", () => {
  const reasoning = new Reasoning();
  reasoning.read({ reasoning_content: "Hm." }, "");
  const sealed = reasoning.sealFor("old");

  expect([unseal(sealed, "old").fields, unseal(sealed, "new").fields]).toEqual([{ reasoning_content: "Hm." }, {}]);
});

test("a remote agent that refuses the bot's header is told apart from one that is down", async () => {
  const refusing = await startModel({ status: 401, error: {} });
  onTestFinished(refusing.close);
  const teams = await start(agentBot(), { env: { AGENT_URL: refusing.url }, allowFailures: true });
  const chat = teams.personalChat(ana);
  await chat.say("hello");

  expect(chat.texts).toEqual([expect.stringContaining("refused this bot's credentials")]);
});
