import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { embedPage } from "../tab/page.ts";

rmSync("dist", { recursive: true, force: true });

await build({
  entryPoints: ["src/main.ts", "src/operator.ts"],
  outdir: "dist",
  platform: "node",
  target: "node20",
  format: "esm",
  bundle: true,
  // What the bot imports lazily gets a chunk of its own, and costs nothing until it is needed.
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  // A native module. Only a bot on SQLite loads it.
  external: ["libsql"],
  // Names stay, because stack traces and some libraries read them.
  minifyWhitespace: true,
  minifySyntax: true,
  // Read only under --enable-source-maps, which slows the start.
  sourcemap: true,
  sourcesContent: false,
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  plugins: [embedPage],
  logLevel: "warning",
});

// dist/ is deployed alone, and without this Node would read it as CommonJS.
const manifest = { private: true, type: "module", scripts: { start: "node main.js" } };
writeFileSync("dist/package.json", `${JSON.stringify(manifest, null, 2)}\n`);

// For other repositories' pipelines to copy. It stays readable, and needs nothing beside it.
const gate = readFileSync(new URL("./gate.js", import.meta.url), "utf8");
writeFileSync("dist/gate.mjs", gate.replace(/^\/\/# sourceMappingURL=.*/m, ""));

console.log("Built dist/. Run it with npm start.");
