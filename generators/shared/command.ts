import type { Changes } from "./files.ts";

/** What the generator can do, stated once for `yo` and for the bin. */
export interface Command {
  /** What follows `copilotkit-teams` in the bin's form. */
  words: string;
  /** What follows `yo`. */
  namespace: string;
  summary: string;
  /** The one positional argument, as the help shows it. */
  argument?: string;
  flags: Record<string, Flag>;
  /** Asks and checks everything, and writes nothing. */
  plan(call: Call): Promise<Plan>;
}

interface Flag {
  type: "string" | "boolean";
  short?: string;
  /** Replaces `--<flag>` in the help. */
  shown?: string;
  description: string;
}

export interface Call {
  cwd: string;
  argument: string | undefined;
  flags: Record<string, string | boolean | undefined>;
  /** Absent when nobody is there to answer. */
  ask: Ask | undefined;
  log(line: string): void;
}

/** A question, as Yeoman's prompts take it. */
interface Question<Answer> {
  name: string;
  message: string;
  default: Answer;
}

export interface Ask {
  text(question: Question<string>): Promise<string>;
  confirm(question: Question<boolean>): Promise<boolean>;
}

export interface Plan {
  root: string;
  changes: Changes;
  /** Runs once the changes are on disk. */
  finish(): void;
}

export const installFlags = {
  yes: { type: "boolean", short: "y", description: "Ask nothing" },
  "skip-install": { type: "boolean", description: "Do not install dependencies" },
} satisfies Command["flags"];
