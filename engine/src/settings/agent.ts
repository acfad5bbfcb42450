import { type Env, readEnv } from "./read.ts";
import { type Variables, variables } from "./variables.ts";

type RemoteAgent = { kind: "remote"; url: string; headers: Record<string, string> };
export type BuiltInAgent = { kind: "built-in"; url: string; model: string; key: string | undefined };
export type AgentSettings = (RemoteAgent | BuiltInAgent) & { timeoutMs: number };

const MODEL_SETTINGS = ["AGENT_MODEL_URL", "AGENT_MODEL", "AGENT_MODEL_KEY"] as const;

export function agentProblems(given: Variables): string[] {
  const first = MODEL_SETTINGS.find((name) => given[name]);
  if (given.AGENT_URL) return first ? [`AGENT_URL and ${first} are both set. The bot has one agent: remove one.`] : [];
  // A model server on this machine or a private network, reached without TLS, commonly takes no key.
  const needsKey = /^https:/i.test(given.AGENT_MODEL_URL ?? "");
  const missing = MODEL_SETTINGS.filter((name) => first && !given[name] && (needsKey || name !== "AGENT_MODEL_KEY"));
  return [
    ...missing.map((name) => `${name} is missing, and ${first} is set.`),
    ...(given.AGENT_AUTH_HEADER ? ["AGENT_URL is missing, and AGENT_AUTH_HEADER is set."] : []),
  ];
}

const known = new WeakMap<Env, AgentSettings | undefined>();

/** The agent that these settings name, if any. `readSettings` has checked them at start-up. */
export function agentSettingsOf(env: Env): AgentSettings | undefined {
  if (!known.has(env)) known.set(env, agentOf(readEnv(env, variables)));
  return known.get(env);
}

function agentOf(given: Variables): AgentSettings | undefined {
  const timeoutMs = given.AGENT_TIMEOUT_SECONDS * 1000;
  if (given.AGENT_URL) {
    const [, name, value = ""] = /^(.+?): *(.*)/.exec(given.AGENT_AUTH_HEADER ?? "") ?? [];
    return { kind: "remote", url: given.AGENT_URL, headers: name ? { [name]: value } : {}, timeoutMs };
  }
  const { AGENT_MODEL_URL: url, AGENT_MODEL: model, AGENT_MODEL_KEY: key } = given;
  return url && model ? { kind: "built-in", url: baseUrlOf(new URL(url)), model, key, timeoutMs } : undefined;
}

/** The Azure portal shows a bare endpoint or a deployment's whole URL. Its OpenAI-compatible API is beside either. */
function baseUrlOf({ hostname, origin, pathname }: URL): string {
  const isAzure = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/.test(hostname);
  return origin + (isAzure ? "/openai/v1" : pathname.replace(/\/chat\/completions\/?$/, ""));
}
