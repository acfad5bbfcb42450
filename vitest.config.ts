import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import tsconfig from "./tsconfig.json" with { type: "json" };

// Tests run the engine's source, also where the template imports it, and with one copy of zod.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, paths]) => ({
  find: new RegExp(`^${name.replace("*", "(.*)")}$`),
  replacement: fileURLToPath(new URL(paths.at(-1) ?? "", import.meta.url)).replace("*", "$1"),
}));

const suite = (name: string, testTimeout: number) => ({
  test: { name, include: [`test/${name}/**/*.test.{ts,tsx}`], testTimeout, hookTimeout: testTimeout },
});

export default defineConfig({
  oxc: { jsx: { runtime: "automatic", importSource: "copilotkit-teams-engine" } },
  resolve: { alias },
  test: {
    // The default of one second is too short for a busy machine.
    expect: { poll: { timeout: 20_000 } },
    // Tests mostly wait for sockets and disks, so two at a time pay off even on two cores.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      // Each test has its own server and database, so the files can share one loaded copy of the engine.
      {
        test: { ...suite("kit", 30_000).test, include: ["{engine/src,test/kit}/**/*.test.{ts,tsx}"], isolate: false },
      },
      {
        test: {
          ...suite("postgres", 60_000).test,
          include: [
            "engine/src/{approvals,bot,flows,messaging,operator,pipelines,server,store,tab}/**/*.test.{ts,tsx}",
            "engine/src/agent/{changed-rule,conversation,frameworks,interrupts,tools}.test.*",
          ],
          isolate: false,
          globalSetup: "test/support/postgres-setup.ts",
        },
      },
      // The same tests, with the one file that `--sdk agents` replaces.
      {
        resolve: {
          alias: { "./bot-sdk.ts": fileURLToPath(new URL("templates/agents-sdk/bot-sdk.ts", import.meta.url)) },
        },
        test: { ...suite("agents-sdk", 30_000).test, include: ["test/kit/authentication/*.test.ts"] },
      },
      suite("generator", 60_000),
      suite("package", 600_000),
      suite("crash", 600_000),
      suite("browser", 240_000),
      suite("toolkit", 600_000),
      suite("agents", 240_000),
    ],
  },
});
