import { distance } from "fastest-levenshtein";

/** What other Microsoft samples call the same settings. */
const OTHER_NAMES: Record<string, string> = {
  MICROSOFTAPPID: "CLIENT_ID",
  MICROSOFTAPPPASSWORD: "CLIENT_SECRET",
  MICROSOFTAPPTENANTID: "TENANT_ID",
  MICROSOFTAPPTYPE: "BOT_TYPE",
};
/** Short names such as PORT have too many innocent neighbours. */
const SHORTEST_CHECKED = 7;

const squash = (name: string) => name.toUpperCase().replace(/[^A-Z0-9]/g, "");
const sorted = (name: string) => [...name].sort().join("");

/** Finds variables that look meant for a setting which is unset, and so would silently take its default. */
export function misspellingsIn(given: string[], known: string[]): string[] {
  const unset = known.filter((name) => !given.includes(name));
  return given.flatMap((name) => {
    if (known.includes(name)) return [];
    const meant = unset.find(
      (setting) => OTHER_NAMES[squash(name)] === setting || isSlip(squash(name), squash(setting)),
    );
    return meant ? `${name} is not a setting. Did you mean ${meant}?` : [];
  });
}

/** One letter added, lost or changed, or two swapped. */
function isSlip(typed: string, meant: string): boolean {
  if (meant.length < SHORTEST_CHECKED) return false;
  const edits = distance(typed, meant);
  return edits <= 1 || (edits === 2 && sorted(typed) === sorted(meant));
}
