// What the build does to make the bot start sooner. None of it changes what the bot does.
import { execFileSync } from "node:child_process";
import { chmodSync, globSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Metafile, Plugin } from "esbuild";

const ENGINE = fileURLToPath(new URL("..", import.meta.url));

/** botbuilder requires the Azure packages that the bot imports, which would bundle and load each of them twice. */
export const oneAzureSdk: Plugin = {
  name: "one-azure-sdk",
  setup({ onResolve, resolve }) {
    onResolve({ filter: /^@azure\/(identity$|core-)/ }, ({ path, kind, resolveDir }) =>
      kind === "require-call" ? resolve(path, { kind: "import-statement", resolveDir }) : undefined,
    );
  },
};

/**
 * esbuild makes a chunk for each set of entries that share code, and Node pays for each chunk. When every lazy part of
 * the engine imports its index, all that the index needs is shared by one set.
 */
export const engineInOneChunk: Plugin = {
  name: "engine-in-one-chunk",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\./ }, ({ path, kind, importer, resolveDir }) =>
      kind === "dynamic-import" && importer.startsWith(ENGINE)
        ? { namespace: "lazy", path: relative(ENGINE, join(resolveDir, path)) }
        : undefined,
    );
    onLoad({ namespace: "lazy", filter: /./ }, ({ path }) => ({
      contents: `import "./index.js"; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: ENGINE,
    }));
  },
};

/** One character outside ASCII makes a whole chunk slower to read, and esbuild leaves those in regular expressions. */
export const asciiEngine: Plugin = {
  name: "ascii-engine",
  setup({ onLoad }) {
    const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    onLoad({ namespace: "file", filter: /\.js$/ }, ({ path }) =>
      path.startsWith(ENGINE) ? { contents: readFileSync(path, "utf8").replace(/[\x80-\uffff]/g, escaped) } : undefined,
    );
  },
};

/**
 * The cache is in dist/, so only those who can change the code can change it. Node keeps a folder for each of its
 * releases and each processor, but would share it between operating systems.
 */
const enableCacheIn = (dist: string) =>
  `process.getBuiltinModule("node:module").enableCompileCache({ directory: ${dist} + "/cache/" + process.platform, portable: true });`;

/**
 * The source of an entry in dist/ that runs `path`, since a module cannot turn the cache on for its own imports.
 * An older Node throws here, and must get as far as being told which one is needed.
 */
export const cachedEntry = (path: string): string =>
  `try { ${enableCacheIn("import.meta.dirname")} } catch {}\nawait import(${JSON.stringify(path)});\n`;

/** What a start may load, by its source. To cache the other chunks too would add much to the upload. */
const LOADED_AT_START = /\b(src\/main|adapter\/authentication|store\W(sqlite|postgres|entra))\.[jt]s$/;

/** Fills Node's compile cache in dist/cache/, and runs none of the bot. */
export function fillCompileCache({ outputs }: Metafile): void {
  const files = Object.keys(outputs).filter((file) => LOADED_AT_START.test(outputs[file]?.entryPoint ?? ""));
  // Node compiles every import before it runs the first, and writes the cache on exit.
  const urls = ["data:text/javascript,process.exit()", ...files.map((file) => pathToFileURL(file).href)];
  const imports = urls.map((url) => `import ${JSON.stringify(url)};`).join("");
  const entry = `data:text/javascript,${encodeURIComponent(imports)}`;
  execFileSync(process.execPath, ["--input-type=module"], {
    input: `${enableCacheIn("process.cwd()")} await import(${JSON.stringify(entry)});`,
    cwd: "dist",
    // The builder's own NODE_OPTIONS or NODE_COMPILE_CACHE would give a cache that the bot never reads.
    env: {},
  });
  // Node leaves them to their owner alone, and an image runs as another user than built it.
  for (const file of globSync("dist/cache/*/*/*")) chmodSync(file, 0o644);
}
