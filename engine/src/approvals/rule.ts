import { checkWho, identify, isSomeoneElse, type Person, type PersonRef, samePerson } from "../people/person.ts";
import type { OfferedButton, RequestSpec, Rule } from "../store/documents.ts";
import { clip } from "../support/text.ts";

export type Approvers = "requester" | "anyone" | "anyone-but-requester" | readonly PersonRef[];

type Access = Pick<RequestSpec, "rule" | "requester">;

/** Refuses a rule that nobody could meet, or that might let the wrong person in. */
export function ruleFor(
  options: { approvers?: Approvers; needed?: number },
  requester: PersonRef | undefined,
  buttons: OfferedButton[],
): Rule {
  // An approver who was looked up and not found must not turn into the default, which is the requester.
  if ("approvers" in options && !options.approvers)
    throw new TypeError("`approvers` is undefined. Was someone not found?");
  const { approvers = "requester", needed = 1 } = options;
  const rule = { approvers: resolve(approvers, requester), needed };
  const available = typeof rule.approvers === "string" ? Number.POSITIVE_INFINITY : rule.approvers.length;
  if (available === 0) throw new Error("`approvers` is an empty list, so nobody could answer.");
  if (!Number.isInteger(needed) || needed < 1 || needed > available) {
    throw new RangeError(`\`needed\` is ${needed}; it must be a whole number from 1 to the number of approvers.`);
  }
  if (needed > 1 && buttons.filter((button) => !button.rejects && !button.action).length !== 1) {
    throw new Error("With `needed` above 1, give the card one button that agrees and mark the others `rejects`.");
  }
  return rule;
}

function resolve(approvers: Approvers, requester: PersonRef | undefined): Rule["approvers"] {
  if (Array.isArray(approvers)) {
    const people = approvers.map((person: PersonRef) => checkWho(person));
    return people.filter((person, index) => people.findIndex((other) => samePerson(person, other)) === index);
  }
  if (approvers === "anyone") return approvers;
  if (approvers !== "requester" && approvers !== "anyone-but-requester") {
    throw new TypeError('`approvers` must be "requester", "anyone", "anyone-but-requester" or a list of people.');
  }
  if (!requester) throw new Error("This run has no requester. Name the `approvers`, or start it with a `requester`.");
  return approvers === "requester" ? [identify(requester)] : approvers;
}

export { identify };

export function mayAnswer({ rule: { approvers }, requester }: Access, person: Person): boolean {
  if (approvers === "anyone") return true;
  if (approvers !== "anyone-but-requester") return approvers.some((approver) => samePerson(approver, person));
  // Someone who cannot be compared with the requester might be the requester.
  return Boolean(requester && isSomeoneElse(requester, person));
}

const MOST_NAMES = 8;
const LONGEST_NAME = 60;

/** Who may answer, as the subject of a sentence. */
export function describeApprovers({ rule: { approvers }, requester }: Access): string {
  if (approvers === "anyone") return "anyone here";
  if (approvers === "anyone-but-requester") return `anyone here but ${requester?.name || "the requester"}`;
  return listNames(approvers, "or") || (approvers.length === 1 ? "the named approver" : "the named approvers");
}

/** Short enough for a card, however many people there are. Empty if none has a name. */
export function listNames(people: readonly PersonRef[], conjunction: "and" | "or"): string {
  const names = people.flatMap(({ name }) => (name ? clip(name, LONGEST_NAME) : [])).slice(0, MOST_NAMES);
  const others = people.length - names.length;
  if (names.length > 0 && others > 0) names.push(others === 1 ? "one other" : `${others} others`);
  return names.length < 2 ? names.join("") : `${names.slice(0, -1).join(", ")} ${conjunction} ${names.at(-1)}`;
}
