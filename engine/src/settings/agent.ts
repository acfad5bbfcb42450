import { isLoopbackUrl } from "../support/http.ts";
import { type Env, readEnv } from "./read.ts";
import { type Variables, variables } from "./variables.ts";

type Endpoint = { url: string; headers: Record<string, string> };
type RemoteAgent = Endpoint & { kind: "remote" };
export type BuiltInAgent = Endpoint & {
  kind: "built-in";
  model: string;
  query: Record<string, string>;
  /** With no `clientId`, whoever is signed in to Azure on this machine is used. */
  entra?: { scope: string; clientId: string | undefined };
};
export type AgentSettings = (RemoteAgent | BuiltInAgent) & { timeoutMs: number };

const MODEL_SETTINGS = ["AGENT_MODEL_URL", "AGENT_MODEL", "AGENT_MODEL_KEY", "AGENT_MODEL_AUTH"] as const;
const AZURE_RESOURCE = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/;
const AZURE_REGION = /\.api\.cognitive\.(microsoft\.(com|us)|azure\.cn)$/;
/** For a regional endpoint that is given with no version. */
const API_VERSION = "2024-10-21";

export function agentProblems(given: Variables): string[] {
  const first = MODEL_SETTINGS.find((name) => given[name]);
  if (given.AGENT_URL) return first ? [`AGENT_URL and ${first} are both set. The bot has one agent: remove one.`] : [];
  if (!first) return given.AGENT_AUTH_HEADER ? ["AGENT_URL is missing, and AGENT_AUTH_HEADER is set."] : [];
  const missing = (["AGENT_MODEL_URL", "AGENT_MODEL"] as const).filter((name) => !given[name]);
  return [
    ...missing.map((name) => `${name} is missing, and ${first} is set.`),
    ...(given.AGENT_MODEL_URL ? signInProblems(given, new URL(given.AGENT_MODEL_URL)) : []),
  ];
}

function signInProblems(given: Variables, url: URL): string[] {
  const isSecure = url.protocol === "https:";
  if (given.AGENT_MODEL_AUTH !== "entra") {
    // A model server on this machine or a private network, reached without TLS, commonly takes no key.
    if (!isSecure || given.AGENT_MODEL_KEY || given.AGENT_AUTH_HEADER) return [];
    return ["AGENT_MODEL_KEY is missing. Set it, or AGENT_AUTH_HEADER, or AGENT_MODEL_AUTH=entra."];
  }
  if (given.AGENT_MODEL_KEY) return ["AGENT_MODEL_KEY is set, but AGENT_MODEL_AUTH=entra uses no key. Remove one."];
  if (/^authorization:/i.test(given.AGENT_AUTH_HEADER ?? ""))
    return ["AGENT_AUTH_HEADER sets Authorization, and so does AGENT_MODEL_AUTH=entra. Remove one."];
  if (AZURE_REGION.test(url.hostname))
    return ["AGENT_MODEL_URL is a regional endpoint, which takes only keys. For Entra, use the resource's own."];
  return isSecure || isLoopbackUrl(url.href) ? [] : ["AGENT_MODEL_URL must be https:// to be sent an Entra token."];
}

const known = new WeakMap<Env, AgentSettings | undefined>();

/** The agent that these settings name, if any. `readSettings` has checked them at start-up. */
export function agentSettingsOf(env: Env): AgentSettings | undefined {
  if (!known.has(env)) known.set(env, agentOf(readEnv(env, variables)));
  return known.get(env);
}

function agentOf(given: Variables): AgentSettings | undefined {
  const timeoutMs = given.AGENT_TIMEOUT_SECONDS * 1000;
  const [, name, value = ""] = /^(.+?): *(.*)/.exec(given.AGENT_AUTH_HEADER ?? "") ?? [];
  const header = name ? { [name.toLowerCase()]: value } : {};
  if (given.AGENT_URL) return { kind: "remote", url: given.AGENT_URL, headers: header, timeoutMs };

  const { AGENT_MODEL_URL, AGENT_MODEL: model, AGENT_MODEL_KEY: key } = given;
  if (!AGENT_MODEL_URL || !model) return undefined;
  const { url, query } = apiAt(new URL(AGENT_MODEL_URL), model);
  // Azure's versioned API, and the gateways in front of it, look for the key in a header of their own.
  const isVersioned = "api-version" in query || url.includes("/openai/deployments/");
  const keyed = key && { authorization: `Bearer ${key}`, ...(isVersioned && { "api-key": key }) };
  const entra = given.AGENT_MODEL_AUTH === "entra" ? entraFor(given, new URL(url)) : undefined;
  return { kind: "built-in", url, query, model, headers: { ...keyed, ...header }, entra, timeoutMs };
}

/** The Azure portal shows a bare endpoint or a deployment's whole URL, and people paste either. */
function apiAt({ hostname, origin, pathname, searchParams }: URL, model: string) {
  if (AZURE_RESOURCE.test(hostname)) return { url: `${origin}/openai/v1`, query: {} };
  const query: Record<string, string> = Object.fromEntries(searchParams);
  const path = pathname.replace(/\/chat\/completions\/?$/, "");
  if (!AZURE_REGION.test(hostname) || path.startsWith("/openai/v1")) return { url: origin + path, query };
  const url = `${origin}/openai/deployments/${encodeURIComponent(model)}`;
  return { url, query: { "api-version": API_VERSION, ...query } };
}

function entraFor(given: Variables, { hostname }: URL): BuiltInAgent["entra"] {
  const cloud = /\.azure(?:-api)?\.(us|cn)$/.exec(hostname)?.[1] ?? "com";
  const clientId = given.BOT_TYPE === "UserAssignedMSI" ? given.CLIENT_ID : undefined;
  return { scope: `https://cognitiveservices.azure.${cloud}/.default`, clientId };
}
