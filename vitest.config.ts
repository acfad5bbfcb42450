import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const kit = (path: string) => fileURLToPath(new URL(`templates/bot/src/kit/${path}`, import.meta.url));

const suite = (name: string, testTimeout: number) => ({
  extends: true as const,
  test: { name, include: [`test/${name}/**/*.test.{ts,tsx}`], testTimeout, hookTimeout: testTimeout },
});

export default defineConfig({
  oxc: { jsx: { runtime: "automatic", importSource: "#kit" } },
  resolve: {
    alias: [
      { find: /^#kit$/, replacement: kit("index.ts") },
      { find: /^#kit\/testing$/, replacement: kit("testing/index.ts") },
      { find: /^#kit\/jsx(-dev)?-runtime$/, replacement: kit("renderer/jsx-runtime.ts") },
      { find: /^#kit\//, replacement: kit("") },
      // Tests and the kit must share one copy of zod.
      { find: /^zod$/, replacement: kit("../../node_modules/zod/index.js") },
    ],
  },
  test: {
    // The default of one second is too short for a busy machine.
    expect: { poll: { timeout: 20_000 } },
    projects: [
      suite("kit", 30_000),
      {
        extends: true,
        test: {
          ...suite("postgres", 60_000).test,
          include: ["test/kit/runtime/**/*.test.{ts,tsx}", "test/kit/agent/{tools,conversation,interrupts}.test.*"],
          globalSetup: "test/support/postgres-setup.ts",
        },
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
