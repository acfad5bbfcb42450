// What the build does to make the bot start sooner. None of it changes what the bot does.
import { execFileSync } from "node:child_process";
import { chmodSync, globSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Metafile, Plugin } from "esbuild";

const ENGINE = fileURLToPath(new URL("..", import.meta.url));

/** botbuilder requires the Azure packages that the bot imports, which would bundle and load each of them twice. */
export const oneAzureSdk: Plugin = {
  name: "one-azure-sdk",
  setup(build) {
    build.onResolve({ filter: /^@azure\/(identity$|core-)/ }, ({ path, kind, resolveDir }) =>
      kind === "require-call" ? build.resolve(path, { kind: "import-statement", resolveDir }) : undefined,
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
 * The source of an entry in dist/ that runs `path`, since a module cannot turn the cache on for its own imports.
 * The cache is in dist/, so only those who can change the code can change it. Node keeps a folder for each of its
 * releases and each processor, but would share it between operating systems.
 */
export const cachedEntry = (path: string): string => `try {
  const directory = import.meta.dirname + "/cache/" + process.platform;
  process.getBuiltinModule("node:module").enableCompileCache({ directory, portable: true });
} catch {
  // An older Node must get as far as being told which one is needed.
}
await import(${JSON.stringify(path)});
`;

/** What a start may load, by its source. To cache the other chunks too would add much to the upload. */
const LOADED_AT_START = /\b(src\/main|adapter\/authentication|store\W(sqlite|postgres|entra))\.[jt]s$/;

/** Fills Node's compile cache in dist/cache/, and runs none of the bot. */
export function fillCompileCache({ outputs }: Metafile): void {
  const files = Object.keys(outputs).filter((file) => LOADED_AT_START.test(outputs[file]?.entryPoint ?? ""));
  // Node compiles every import before it runs the first, and writes the cache on exit.
  const imports = ["data:text/javascript,process.exit()", ...files.map((file) => `./${file}`)];
  execFileSync(process.execPath, ["--input-type=module"], {
    input: imports.map((path) => `import ${JSON.stringify(path)};`).join(""),
    // Without the builder's own NODE_OPTIONS, which could give a cache that the bot never reads.
    env: { NODE_COMPILE_CACHE: resolve("dist/cache", process.platform), NODE_COMPILE_CACHE_PORTABLE: "1" },
  });
  // Node leaves them to their owner alone, and an image runs as another user than built it.
  for (const file of globSync("dist/cache/*/*/*")) chmodSync(file, 0o644);
}
