import { hunksOf, linesOf } from "./git.ts";

/** Less than this, such as a few closing braces, could be anywhere by chance. */
const MIN_CHARACTERS = 30;

/**
 * Makes the team's edits to one file in the files that its code has moved to, which is how they survive the templates
 * joining or dividing files. Returns the files that change, or undefined unless every edit has exactly one place.
 */
export function carryEdits(old: string, ours: string, files: Map<string, string>): Map<string, string> | undefined {
  const lines = linesOf(old);
  const hunks = hunksOf(old, ours);
  const carried = new Map<string, string>();

  for (const [index, { start, end, lines: added }] of hunks.entries()) {
    const isCarried = [3, 2, 1].some((context) => {
      const before = lines.slice(Math.max(start - context, hunks[index - 1]?.end ?? 0), start).join("");
      const after = lines.slice(end, Math.min(end + context, hunks[index + 1]?.start ?? lines.length)).join("");
      const passage = before + lines.slice(start, end).join("") + after;
      if (passage.replace(/\s/g, "").length < MIN_CHARACTERS || old.split(passage).length !== 2) return false;

      const [place, ...others] = [...files]
        .map(([path, text]) => ({ path, parts: `\n${carried.get(path) ?? text}`.split(`\n${passage}`) }))
        .filter(({ parts }) => parts.length > 1);
      if (place?.parts.length !== 2 || others.length > 0) return false;
      carried.set(place.path, place.parts.join(`\n${before}${added.join("")}${after}`).slice(1));
      return true;
    });
    if (!isCarried) return undefined;
  }
  return carried;
}
