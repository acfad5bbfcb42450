import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The notices of the packages that these files belong to, which must travel with their code. */
export function licencesOf(files: string[]): string {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [...folders].sort().map(noticeOf).join("\n\n");
}

function noticeOf(folder: string): string {
  const read = (file: string) => readFileSync(join(folder, file), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const notices = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return `== ${name} ${version}\n\n${notices.map(read).join("\n") || license}`;
}
