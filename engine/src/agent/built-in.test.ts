import { expect, onTestFinished, test } from "vitest";
import { startModel } from "../../../test/support/model.ts";
import { ana, start } from "../../../test/support/teams.tsx";
import { agentSettingsOf } from "../settings/agent.ts";
import { readSettings } from "../settings/index.ts";
import { agentBot, never, payTool } from "./test-support.ts";

async function withModel(script, allowFailures = false) {
  const model = await startModel(...script);
  onTestFinished(model.close);
  const { tool, ran } = payTool({ approval: "never" });
  const env = { ...model.env, AGENT_TIMEOUT_SECONDS: "2" };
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
test.each<[Record<string, string>, string]>([
  [{ AGENT_ULR: "http://localhost:1" }, "Did you mean AGENT_URL?"],
  [{ AGENT_URL: "localhost:1" }, "AGENT_URL: use an http"],
  [{ AGENT_URL: "https://me:hush@example.com" }, "AGENT_URL: use an http"],
  [{ AGENT_URL: "http://localhost:1", AGENT_AUTH_HEADER: "Bearer hush" }, "AGENT_AUTH_HEADER: give the name"],
  [{ AGENT_AUTH_HEADER: "Authorization: hush" }, "AGENT_URL is missing"],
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
