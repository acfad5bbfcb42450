import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { constants, gunzipSync, gzipSync } from "node:zlib";
import type { Answers } from "../app/answers.ts";
import { isSdk } from "../app/options/sdk.ts";
import { type Files, parseJson, readText } from "./files.ts";
import { generator } from "./package.ts";

/** Projects keep these two files for years. A release that changes either raises FORMAT and still reads the old. */
const FORMAT = 1;
export const RECORD = ".yo-rc.json";
/** Gzip, so that no formatter, search-and-replace or line-end conversion reaches it. */
export const BASE = ".yo-base.json.gz";

/** The text files as the generator last wrote them: the common ancestor of an update's merge. */
export type Base = Map<string, string>;

export interface Project {
  root: string;
  /** The generator that last wrote it. */
  version: string;
  answers: Answers;
}

type ProjectRecord = Omit<Project, "root"> & { format: number };

/** The generated project that a folder lies in. */
export function findProject(cwd: string): Project {
  for (let root = cwd; ; root = dirname(root)) {
    const record = readRecords(root)?.[generator.name];
    if (record) {
      checkFormat(RECORD, record.format);
      if (!isWhole(record)) throw damaged(RECORD);
      return { root, version: record.version, answers: record.answers };
    }
    if (root === dirname(root)) {
      throw new Error(`${cwd} is not in a generated project: no folder above it has this generator's ${RECORD}.`);
    }
  }
}

/** The project's .yo-rc.json as this generator leaves it. Other generators' entries stay. */
export function recordFor(root: string, answers: Answers): string {
  const record = { format: FORMAT, version: generator.version, answers };
  return `${JSON.stringify({ ...readRecords(root), [generator.name]: record }, null, 2)}\n`;
}

export const baseOf = (files: Files): Base =>
  new Map([...files].filter((file): file is [string, string] => typeof file[1] === "string"));

export const packBase = (base: Base) =>
  gzipSync(JSON.stringify({ format: FORMAT, files: Object.fromEntries(base) }), { level: constants.Z_BEST_SPEED });

export function readBase(root: string): Base {
  const { format, files } = unpackBase(root);
  checkFormat(BASE, format);
  const stray = Object.keys(files).find((path) => path.split(/[\\/]/).some((part) => /^(\.\.|\.git)$/i.test(part)));
  if (stray) throw new Error(`${BASE} names ${stray}, which is no project file. Restore it from git.`);
  return new Map(Object.entries(files));
}

function unpackBase(root: string): { format: number; files: Record<string, string> } {
  try {
    return JSON.parse(gunzipSync(readFileSync(join(root, BASE))).toString());
  } catch {
    throw damaged(BASE);
  }
}

function readRecords(folder: string): Record<string, ProjectRecord> | null {
  const path = join(folder, RECORD);
  return existsSync(path) ? parseJson(readText(path).text, path) : {};
}

/** An answer that is lost or mistyped would make an update add or remove the tab. */
const isWhole = ({ version, answers }: Partial<ProjectRecord>) =>
  /^\d+\.\d+\.\d+/.test(String(version)) &&
  [answers?.name, answers?.slug].every((answer) => typeof answer === "string") &&
  [answers?.tab, answers?.copilot].every((answer) => typeof answer === "boolean") &&
  (answers?.sdk === undefined || isSdk(answers.sdk));

function checkFormat(file: string, format: number): void {
  if (format > FORMAT) throw new Error(`${file} has format ${format}. Install a newer ${generator.name} to read it.`);
  if (format !== FORMAT) throw damaged(file);
}

const damaged = (file: string) => new Error(`${file} is missing or damaged. Restore it from git.`);
