import * as z from "zod";
import { isLoopbackUrl } from "../support/http.ts";
import { type Env, readEnv, SettingsError } from "./read.ts";

/** A program that may start flows over HTTP or MCP. In `flows` and `conversations`, `*` stands for all. */
export type Caller = {
  /** Its runs are kept under this name, whichever token it uses. */
  name: string;
  /** What cards call it. */
  label: string;
  tokens: string[];
  flows: string[];
  /** The ids that it may name. `personal` lets it name none, and so reach people in their own chats. */
  conversations: string[];
  /** Where a run without a conversation looks for people. The bot's own tenant by default. */
  tenant?: string;
  requestsPerMinute: number;
  callbacks: string[];
  callbackSecrets: string[];
};

/** The caller that `PIPELINE_TOKEN` sets up. */
export const DEFAULT_CALLER = "pipeline";

// Not split at ";", which is part of a thread's id.
const listOf = (item: z.ZodType<string, string>, separator = /[\s,]+/) =>
  z
    .string("it is missing.")
    .transform((text) => text.split(separator).filter(Boolean))
    .pipe(z.array(item).min(1, "it is empty."));

export const tokens = listOf(
  z
    .string()
    .min(32, "use at least 32 random characters.")
    .regex(/^[\w.~+/-]+=*$/, "use only letters, digits and . _ ~ + / -, as `openssl rand -hex 32` does."),
);

const callbackPrefix = z.string().refine((text) => {
  const url = URL.parse(text);
  const isPlain = url && url.href === url.origin + url.pathname && !text.includes("*");
  return isPlain && (url.protocol === "https:" || isLoopbackUrl(url.href));
}, "use the start of an https:// address, with no query, password or wildcard.");

const FIELDS = {
  TOKEN: tokens,
  FLOWS: listOf(z.string(), /\s*,\s*/),
  CONVERSATIONS: listOf(z.string()).default(["personal"]),
  LABEL: z.string().max(60, "use at most 60 characters.").optional(),
  TENANT: z.guid("use a GUID, as the Azure portal shows it.").toLowerCase().optional(),
  RATE: z
    .string()
    .regex(/^[1-9]\d{0,6}$/, "use a whole number of requests a minute, such as 600.")
    .transform(Number)
    .default(600),
  CALLBACKS: listOf(callbackPrefix).default([]),
  CALLBACK_SECRET: listOf(
    z.string().regex(/^(whsec_)?[A-Za-z\d+/]{32,}={0,2}$/, "use what `openssl rand -base64 32` prints."),
  ).default([]),
};
type Fields = z.output<z.ZodObject<typeof FIELDS>>;

const VARIABLE = new RegExp(`^CALLER_(\\w+?)_(${Object.keys(FIELDS).join("|")})$`, "i");

/** Reads each `CALLER_<NAME>_…` group of variables. `PIPELINE_TOKEN` is the token of a caller with no limits of scope. */
export function readCallers(given: Env): Caller[] {
  const env = { ...given };
  if (env.PIPELINE_TOKEN?.trim()) {
    env.CALLER_PIPELINE_TOKEN = `${env.PIPELINE_TOKEN},${env.CALLER_PIPELINE_TOKEN ?? ""}`;
    env.CALLER_PIPELINE_FLOWS = env.CALLER_PIPELINE_FLOWS?.trim() || "*";
    env.CALLER_PIPELINE_CONVERSATIONS = env.CALLER_PIPELINE_CONVERSATIONS?.trim() || "*";
  }
  const isSet = (variable: string) => Boolean(env[variable]?.trim());
  const namesIn = (variable: string) => VARIABLE.exec(variable)?.[1]?.toUpperCase() ?? [];
  const names = [...new Set(Object.keys(env).filter(isSet).flatMap(namesIn))].sort();
  if (names.length === 0) return [];

  const variablesOf = (name: string) =>
    Object.entries(FIELDS).map(([field, schema]) => ({ field, schema, variable: `CALLER_${name}_${field}` }));
  const shape = Object.fromEntries(names.flatMap(variablesOf).map(({ variable, schema }) => [variable, schema]));
  const read = readEnv(env, z.object(shape));
  const callers = names.map((name): Caller => {
    const fields = Object.fromEntries(
      variablesOf(name).map(({ field, variable }) => [field, read[variable]]),
    ) as Fields;
    return {
      name: name.toLowerCase(),
      label: fields.LABEL ?? name.toLowerCase(),
      tokens: fields.TOKEN,
      flows: fields.FLOWS,
      conversations: fields.CONVERSATIONS,
      tenant: fields.TENANT,
      requestsPerMinute: fields.RATE,
      callbacks: fields.CALLBACKS,
      callbackSecrets: fields.CALLBACK_SECRET,
    };
  });

  // A limit under a wrong name would otherwise limit nothing.
  const strays = Object.keys(env).filter(
    (variable) =>
      isSet(variable) && !(variable in shape) && names.some((name) => variable.startsWith(`CALLER_${name}_`)),
  );
  const problems = [
    ...strays.map((variable) => `${variable} is not a setting. A caller has ${Object.keys(FIELDS).join(", ")}.`),
    ...callers.flatMap((caller, index) => problemsOf(caller, callers.slice(0, index))),
  ];
  if (problems.length > 0) throw new SettingsError(problems);
  return callers;
}

export const variableOf = ({ name }: Pick<Caller, "name">, field: keyof Fields) =>
  `CALLER_${name.toUpperCase()}_${field}`;

function problemsOf(caller: Caller, others: Caller[]): string[] {
  const twin = others.find((other) => other.tokens.some((token) => caller.tokens.includes(token)));
  const isUnsigned = caller.callbacks.length > 0 && caller.callbackSecrets.length === 0;
  return [
    twin && `${variableOf(caller, "TOKEN")} is also in ${variableOf(twin, "TOKEN")}. Give each caller its own.`,
    isUnsigned && `${variableOf(caller, "CALLBACK_SECRET")} is missing, and ${variableOf(caller, "CALLBACKS")} is set.`,
  ].filter((problem) => typeof problem === "string");
}

/** Whether the address is under one of the caller's prefixes, on whole segments of the path. */
export function mayCallBack({ callbacks }: Caller, address: string): boolean {
  const url = URL.parse(address);
  // Some servers read these as a separator or a dot segment, which would lead out from under the prefix.
  if (!url || url.username || url.password || /%(2f|5c|25)|\.\.(;|%3b)/i.test(url.pathname)) return false;
  const asFolder = ({ protocol, host, pathname }: URL) => `${protocol}//${host}${pathname.replace(/\/?$/, "/")}`;
  return callbacks.some((prefix) => asFolder(url).startsWith(asFolder(new URL(prefix))));
}
