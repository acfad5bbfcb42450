import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build, type Plugin } from "esbuild";
import { embedPage } from "../tab/page.ts";
import { asciiEngine, cachedEntry, engineInOneChunk, fillCompileCache, oneAzureSdk } from "./fast-start.ts";

/** The Agents SDK asks for OpenTelemetry's packages, and does without those that are not installed. */
const optionalTelemetry: Plugin = {
  name: "optional-telemetry",
  setup({ onResolve, resolve }) {
    onResolve({ filter: /^@opentelemetry\// }, async ({ path, importer, kind, resolveDir }) => {
      if (!importer.includes("agents-telemetry")) return undefined;
      const { errors } = await resolve(path, { kind, resolveDir });
      return errors.length > 0 ? { external: true } : undefined;
    });
  },
};

rmSync("dist", { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: { bot: "src/main.ts", operator: "src/operator.ts" },
  outdir: "dist",
  platform: "node",
  target: "node26",
  format: "esm",
  bundle: true,
  // What the bot imports lazily gets a chunk of its own, and costs nothing until it is needed.
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  // Names stay, because stack traces and some libraries read them.
  minifyWhitespace: true,
  minifySyntax: true,
  // Licences go in a file beside each chunk, since authors' names are not all ASCII. See `asciiEngine`.
  legalComments: "linked",
  // Read only under --enable-source-maps, which slows the start.
  sourcemap: true,
  sourcesContent: false,
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  plugins: [optionalTelemetry, embedPage, oneAzureSdk, engineInOneChunk, asciiEngine],
  metafile: true,
  logLevel: "warning",
});

// dist/ is deployed alone, and without this Node would read it as CommonJS.
// With `exec`, SIGTERM reaches the bot and not the shell that started it.
const manifest = { private: true, type: "module", scripts: { start: "exec node main.js" } };
writeFileSync("dist/package.json", `${JSON.stringify(manifest, null, 2)}\n`);

writeFileSync("dist/main.js", cachedEntry("./bot.js"));
fillCompileCache(metafile);

// Each translation is read when it is first needed.
cpSync(new URL("../languages", import.meta.url), "dist/languages", {
  recursive: true,
  filter: (path) => /(languages|\.json)$/.test(path),
});

// For other repositories' pipelines to copy. It stays readable, and needs nothing beside it.
const gate = readFileSync(new URL("./gate.js", import.meta.url), "utf8");
writeFileSync("dist/gate.mjs", gate.replace(/^\/\/# sourceMappingURL=.*/m, ""));

console.log("Built dist/. Run it with npm start.");
