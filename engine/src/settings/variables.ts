import * as z from "zod";
import { tokens } from "./callers.ts";

const oneOf = <const Option extends string>(...options: [Option, ...Option[]]) =>
  z.preprocess(
    (typed) => options.find((option) => option.toLowerCase() === String(typed).toLowerCase()),
    z.enum(options, `use one of ${options.join(", ")}.`),
  );
const whole = (min: number, max: number) => {
  const error = `use a whole number from ${min} to ${max}.`;
  return z.coerce.number(error).int(error).min(min, error).max(max, error);
};
const guid = z.guid("use a GUID, as the Azure portal shows it.").toLowerCase();
const listOf = (item: z.ZodType<string, string>) =>
  z
    .string()
    .transform((text) =>
      text
        .toLowerCase()
        .split(/[\s,;]+/)
        .filter(Boolean),
    )
    .pipe(z.array(item));

const endpoint = z.string().refine((text) => {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}, "use an http:// or https:// address with no user name or password in it.");

/** Every variable that the kit reads. */
export const variables = z.object({
  NODE_ENV: z.string().toLowerCase().optional(),
  PORT: whole(0, 65_535).default(3978),
  LOG_LEVEL: oneOf("debug", "info", "warn", "error", "silent").default("info"),

  CLIENT_ID: guid.optional(),
  CLIENT_SECRET: z.string().optional(),
  TENANT_ID: guid.optional(),
  BOT_TYPE: oneOf("SingleTenant", "UserAssignedMSI", "MultiTenant").optional(),
  ALLOWED_TENANTS: listOf(guid).default([]),
  ALLOWED_CHANNELS: listOf(z.string()).default([]),

  DATABASE_URL: z
    .string()
    .regex(/^(file:.|postgres(ql)?:\/\/)/i, "use file:<path> or postgres://…")
    .optional(),
  DATABASE_AUTH: oneOf("password", "entra").default("password"),

  PIPELINE_TOKEN: tokens.optional(),
  RETENTION_DAYS: whole(1, 36_500).default(30),
  MAX_CONCURRENT: whole(1, 1_000_000).default(2000),

  AGENT_URL: endpoint.optional(),
  AGENT_AUTH_HEADER: z
    .string()
    .regex(/^[\w-]+: *[!-~][ -~]*$/, 'give the name and the value, as in "Authorization: Bearer <token>".')
    .optional(),
  AGENT_MODEL_URL: endpoint.optional(),
  AGENT_MODEL: z.string().optional(),
  AGENT_MODEL_KEY: z
    .string()
    .regex(/^[!-~]+$/, "give the key alone, with no spaces.")
    .optional(),
  AGENT_MODEL_AUTH: oneOf("key", "entra").optional(),
  AGENT_TIMEOUT_SECONDS: whole(1, 300).default(120),
});

export type Variables = z.output<typeof variables>;
