import "./node-version.ts";
import Generator, { type BaseFeatures, type BaseOptions } from "yeoman-generator";
import type { Ask, Command, Plan } from "./command.ts";
import { writeChanges } from "./files.ts";
import { helpFor, invoke } from "./invoke.ts";
import { commandLineOf, type YoArguments } from "./yo-arguments.ts";

/** Runs a command through Yeoman's lifecycle. */
export abstract class CommandGenerator extends Generator {
  protected abstract readonly command: Command;
  readonly #given: YoArguments;
  #plan: Plan | undefined;

  constructor(args: string[], options: BaseOptions, features?: BaseFeatures) {
    super(args, options, { ...features, inheritTasks: true, tasksMatchingPriority: true, customInstallTask: true });
    this.#given = { args, options };
  }

  override help(): string {
    return helpFor(this.command);
  }

  async prompting(): Promise<void> {
    const ask: Ask = {
      text: async (question) => (await this.prompt({ type: "input", ...question }))[question.name],
      confirm: async (question) => (await this.prompt({ type: "confirm", ...question }))[question.name],
    };
    const line = commandLineOf(this.command, this.#given);
    // Yeoman's log expands % sequences, which names and diffs may hold.
    const call = { cwd: this.destinationRoot(), ask, log: console.log };
    this.#plan = await invoke(this.command, line, call).catch(({ message }: Error) => {
      // `yo` takes an error's code for the exit status, and crashes on one such as EACCES.
      throw new Error(message);
    });
  }

  /** Not through Yeoman's memory file system, which asks before changing a file and cannot undo a failed write. */
  writing(): void {
    if (this.#plan) writeChanges(this.#plan.root, this.#plan.changes);
  }

  end(): void {
    this.#plan?.finish();
  }
}
