import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { licencesOf } from "./licences.ts";

// Node refuses TypeScript under node_modules, so the package ships JavaScript, where `yo` looks for it.
rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["generators/cli.ts", ...["app", "flow", "tool", "update"].map((name) => `generators/${name}/index.ts`)],
  // Shared chunks land directly in dist/, because yeoman-generator reads ../package.json for a version to log.
  outdir: "dist",
  outbase: ".",
  // Libraries included: loading yeoman-generator file by file takes longer than any command.
  bundle: true,
  minify: true,
  splitting: true,
  platform: "node",
  format: "esm",
  target: "node26",
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  metafile: true,
});
writeFileSync("dist/LICENSES.txt", licencesOf(Object.keys(metafile.inputs)));
