import { resolve } from "node:path";
import { build, type Plugin } from "esbuild";

export type CompiledPage = { script: string; style: string };

/** Compiles the page in this folder. From source that happens on each visit, so a reload shows your changes. */
export async function compilePage(folder = "src/tab"): Promise<CompiledPage> {
  const [script, style] = await Promise.all([
    compile(resolve(folder, "main.tsx")),
    compile(resolve(folder, "styles/index.css")),
  ]);
  return { script, style };
}

async function compile(entry: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome111", "firefox115", "safari16"],
    write: false,
    logLevel: "silent",
  });
  // A browser hashes inline code after turning CRLF into LF, and licence comments keep the line ends that they came with.
  return (outputFiles[0]?.text ?? "").replace(/\r\n?/g, "\n");
}

/** For the build: swaps this module for its result, so that dist/ needs neither the sources nor a compiler. */
export const embedPage: Plugin = {
  name: "embed-page",
  setup({ onLoad }) {
    onLoad({ filter: /engine[\\/]dist[\\/]tab[\\/]page\.js$/ }, async () => ({
      contents: `export const compilePage = async () => (${JSON.stringify(await compilePage())});`,
    }));
  },
};
