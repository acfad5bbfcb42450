import { existsSync } from "node:fs";
import { join } from "node:path";

/** What an update does to one file, or has to say about it. */
export interface Outcome {
  /** In the project. */
  path: string;
  verdict: "added" | "replaced" | "merged" | "removed" | "kept" | "saved" | "skipped" | "conflict" | "broken";
  /** What to write, if anything; `null` deletes the file. */
  content?: string | Buffer | null;
  note?: string;
}

export const SAVED_EDITS = "saved-edits";

/** Keeps edits that an update takes out of use, under a name that no earlier update has taken. */
export function saveEdits(
  root: string,
  version: string,
  extension: "patch" | "tgz",
  content: string | Buffer,
  note: string,
): Outcome {
  for (let count = 1; ; count++) {
    const path = `${SAVED_EDITS}/${version}${count > 1 ? `-${count}` : ""}.${extension}`;
    if (!existsSync(join(root, path))) return { path, verdict: "saved", content, note };
  }
}
