import { type Command, installFlags } from "../shared/command.ts";

export const updateCommand: Command = {
  words: "update",
  namespace: "copilotkit-teams:update",
  summary: "Merge this generator's templates into the project",
  flags: {
    "dry-run": { type: "boolean", description: "Show the change and write nothing" },
    markers: { type: "boolean", description: "Merge the samples too where they overlap your changes" },
    "drop-hotfix": { type: "boolean", description: "Replace a hot-fixed engine, and save the fix as a patch" },
    ...installFlags,
  },
  // Loaded late, so that the other commands start sooner.
  plan: async (call) => (await import("./plan.ts")).planUpdate(call),
};
