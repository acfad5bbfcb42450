import type { z } from "zod";
import { EngineError } from "../support/errors.ts";
import { misspellingsIn } from "./misspellings.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** Each problem names its setting and never its value, which may be a secret. */
export class SettingsError extends EngineError {
  constructor(readonly problems: string[]) {
    super(`The settings need attention:\n${problems.map((problem) => `- ${problem}`).join("\n")}`);
  }
}

/**
 * Reads the variables that a schema names. An empty one counts as unset, as it does for the toolkit.
 *
 * @example
 * const { TICKETS_URL } = readEnv(loadEnv(), z.object({ TICKETS_URL: z.url() }));
 */
export function readEnv<Schema extends z.ZodObject>(env: Env, schema: Schema): z.output<Schema> {
  const given = Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  const result = schema.safeParse(given, {
    error: ({ input }) => (input === undefined ? "It is not set." : undefined),
  });
  const problems = [
    ...misspellingsIn(Object.keys(given), Object.keys(schema.shape)),
    ...(result.error?.issues.map(
      (issue) => `${issue.path.filter((part) => typeof part !== "number").join(".")}: ${issue.message}`,
    ) ?? []),
  ];
  if (!result.success || problems.length > 0) throw new SettingsError(problems);
  return result.data;
}
