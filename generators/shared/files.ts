import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** As in the project's biome.json. */
export const LINE_WIDTH = 120;

/** A project by path, with forward slashes. Text is held with LF line ends and no byte order mark. */
export type Files = Map<string, string | Buffer>;

/** What to write to each path; `null` deletes the file. */
export type Changes = Map<string, string | Buffer | null>;

export interface TextFile {
  /** With LF line ends and no byte order mark. */
  text: string;
  /** Gives new text this file's line ends and byte order mark. */
  restyle(text: string): string;
}

export function readText(path: string): TextFile {
  let saved: string;
  try {
    saved = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    throw error instanceof TypeError ? new Error(`${path} is not UTF-8. Save it as UTF-8.`) : error;
  }
  const mark = saved.startsWith("\uFEFF") ? "\uFEFF" : "";
  const lineEnd = saved.includes("\r\n") ? "\r\n" : "\n";
  return {
    text: saved.slice(mark.length).replaceAll("\r\n", "\n"),
    restyle: (text) => mark + text.replaceAll("\n", lineEnd),
  };
}

/** Undoes `restyle`. */
export const withLf = (text: string) => text.replace(/^\uFEFF|\r(?=\n)/g, "");

export function parseJson<Data>(text: string, path: string): Data {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${path} is not valid JSON: ${(error as Error).message}. Repair it, then try again.`);
  }
}

/** Makes every change or, if one fails, none. */
export function writeChanges(root: string, changes: Changes): void {
  const undo: (() => void)[] = [];
  try {
    for (const [name, content] of changes) {
      const path = join(root, name);
      const newFolder = mkdirSync(dirname(path), { recursive: true });
      if (newFolder) undo.push(() => rmSync(newFolder, { recursive: true }));
      // Opening for writing finds a read-only or locked file before it joins the steps to undo.
      const before = existsSync(path) ? readFileSync(path, { flag: "r+" }) : null;
      undo.push(() => put(path, before));
      put(path, content);
    }
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw new Error(`Could not write to ${root}, so nothing was changed: ${(error as Error).message}`);
  }
  for (const [name, content] of changes) if (content === null) removeEmptyFolders(root, dirname(name));
}

function removeEmptyFolders(root: string, folder: string): void {
  try {
    for (let path = folder; path !== "."; path = dirname(path)) rmdirSync(join(root, path));
  } catch {
    // The first folder that holds something ends it.
  }
}

function put(path: string, content: string | Buffer | null): void {
  if (content !== null) writeFileSync(path, content);
  else if (existsSync(path)) rmSync(path);
}
