// The rule as a flow wrote it. A replay compares this, and never the people that it led to: those are in roster.ts.

import type { OfferedButton } from "../cards/buttons.ts";
import { english, type Words } from "../languages/index.ts";
import { checkWho, identify, isByEmail, isSomeoneElse, type PersonRef, samePerson } from "../people/person.ts";
import type { Approver, Rule } from "../store/documents.ts";
import { clip } from "../support/text.ts";
import { type Duration, millisecondsOf } from "../support/time.ts";

export { identify };

export type Approvers<Named = Approver> = "requester" | "anyone" | "anyone-but-requester" | readonly Named[];

/** Who answers a request, and where they are asked. */
export type RuleOptions = {
  /** Who may answer. The requester by default. */
  approvers?: Approvers;
  /** How many different approvers must agree. 1 by default. One click on a `rejects` button always ends it. */
  needed?: number;
  /** The requester cannot answer, whichever list or group they are in. */
  excludeRequester?: boolean;
  /** Sends a card to each approver's own chat, in place of one card here. */
  askIn?: "each";
  /** Adds approvers once the request has been open for this long. The earlier ones can still answer. */
  escalate?: readonly { after: Duration; add: readonly Approver[] }[];
  /** Lets an approver hand the request to someone else, and lets stand-ins answer. */
  handOn?: boolean;
};

export const RULE_OPTIONS = ["approvers", "needed", "excludeRequester", "askIn", "escalate", "handOn"] as const;

/** Refuses a rule that nobody could meet, or that might let the wrong person in. */
export function ruleFor(options: RuleOptions, requester: PersonRef | undefined, buttons: OfferedButton[]): Rule {
  // An approver who was looked up and not found must not turn into the default, which is the requester.
  if ("approvers" in options && !options.approvers)
    throw new TypeError("`approvers` is undefined. Was someone not found?");
  const { approvers = "requester", needed = 1, excludeRequester, askIn, escalate, handOn } = options;
  const rule: Rule = { approvers: approversFrom(approvers, requester), needed };
  if (askIn !== undefined && askIn !== "each")
    throw new TypeError('`askIn` must be "each". To ask in another conversation, use thread.to().');
  if (askIn) rule.askIn = askIn;
  if (handOn) rule.handOn = true;
  if (escalate?.length) rule.escalate = escalate.map(escalationFrom).sort((one, other) => one.afterMs - other.afterMs);
  if (excludeRequester) {
    if (!requester) throw new Error("This run has no requester to exclude. Start it with a `requester`.");
    if (typeof rule.approvers === "string") rule.approvers = "anyone-but-requester";
    else rule.excludeRequester = true;
  }
  if (typeof rule.approvers === "string" && (askIn || handOn || rule.escalate))
    throw new Error(`\`askIn\`, \`escalate\` and \`handOn\` need a list of approvers, not "${approvers}".`);

  const available = placesIn(rule, requester);
  if (available === 0) throw new Error("The only approver is the requester, who is excluded, so nobody could answer.");
  if (!Number.isInteger(needed) || needed < 1 || needed > available) {
    throw new RangeError(`\`needed\` is ${needed}; it must be a whole number from 1 to the number of approvers.`);
  }
  if (needed > 1 && buttons.filter((button) => !button.rejects && !button.action).length !== 1) {
    throw new Error("With `needed` above 1, give the card one button that agrees and mark the others `rejects`.");
  }
  return rule;
}

function approversFrom(approvers: Approvers, requester: PersonRef | undefined): Rule["approvers"] {
  if (Array.isArray(approvers)) return listFrom(approvers, "approvers");
  if (approvers === "anyone") return approvers;
  if (approvers !== "requester" && approvers !== "anyone-but-requester") {
    throw new TypeError('`approvers` must be "requester", "anyone", "anyone-but-requester" or a list of people.');
  }
  if (!requester) throw new Error("This run has no requester. Name the `approvers`, or start it with a `requester`.");
  return approvers === "requester" ? [identify(requester)] : approvers;
}

function escalationFrom({ after, add }: NonNullable<RuleOptions["escalate"]>[number]) {
  if (!Array.isArray(add)) throw new TypeError('Write each escalation as { after: "30m", add: [someone] }.');
  return { afterMs: millisecondsOf(after), add: listFrom(add, "add") };
}

function listFrom(approvers: readonly Approver[], option: string): Approver[] {
  if (approvers.length === 0) throw new Error(`\`${option}\` is an empty list, so nobody could answer.`);
  const list = approvers.map(checkApprover);
  return list.filter((approver, index) => list.findIndex((other) => sameApprover(approver, other)) === index);
}

function checkApprover(approver: Approver): Approver {
  if (typeof approver !== "object" || approver === null) return checkWho(approver);
  if ("managerOf" in approver) {
    if (!approver.managerOf) throw new TypeError("`managerOf` is undefined. Has this run no requester?");
    return { managerOf: checkWho(approver.managerOf) };
  }
  if (!("group" in approver)) return checkWho(approver);
  if (typeof approver.group !== "string" || !approver.group.trim())
    throw new TypeError("`group` must be the id of a group. Is a setting missing?");
  return { group: approver.group.trim(), name: approver.name };
}

/** The most people that could ever answer. */
function placesIn({ approvers, escalate, excludeRequester }: Rule, requester: PersonRef | undefined): number {
  if (typeof approvers === "string") return Number.POSITIVE_INFINITY;
  const all = escalate ? listFrom([...approvers, ...escalate.flatMap(({ add }) => add)], "approvers") : approvers;
  if (all.some((approver) => "group" in approver)) return Number.POSITIVE_INFINITY;
  return all.filter((approver) => !(excludeRequester && requester && sameApprover(approver, requester))).length;
}

/** Whether an approver is named by their ids, and so needs no look-up. */
export const isPersonRef = (approver: Approver): approver is PersonRef =>
  !("group" in approver || "managerOf" in approver || isByEmail(approver));

export function sameApprover(one: Approver, other: Approver): boolean {
  if ("group" in one || "group" in other) return "group" in one && "group" in other && one.group === other.group;
  if ("managerOf" in one || "managerOf" in other)
    return "managerOf" in one && "managerOf" in other && sameApprover(one.managerOf, other.managerOf);
  if (isByEmail(one) || isByEmail(other)) return isByEmail(one) && isByEmail(other) && one.email === other.email;
  return samePerson(one, other);
}

/** Whether two rules let the same people answer. Order, names, times and where the cards go play no part. */
export function sameRule(one: Rule, other: Rule): boolean {
  const sameList = (old: Rule["approvers"], now: Rule["approvers"]) =>
    typeof old === "string" || typeof now === "string"
      ? old === now
      : old.length === now.length && old.every((approver) => now.some((next) => sameApprover(approver, next)));
  const added = ({ escalate = [] }: Rule) => escalate.flatMap(({ add }) => add);
  return (
    one.needed === other.needed &&
    one.excludeRequester === other.excludeRequester &&
    one.handOn === other.handOn &&
    sameList(one.approvers, other.approvers) &&
    sameList(added(one), added(other))
  );
}

type Access = { rule: Rule; requester?: PersonRef };

/** Someone who cannot be compared with the requester might be the requester. */
export const isExcluded = ({ rule, requester }: Access, person: PersonRef): boolean =>
  (rule.approvers === "anyone-but-requester" || Boolean(rule.excludeRequester)) &&
  !(requester && isSomeoneElse(requester, person));

/** Whether the rule itself admits this person, with nothing looked up. For a request, see `seatsOf`. */
export function mayAnswer(access: Access, person: PersonRef): boolean {
  const { approvers } = access.rule;
  if (isExcluded(access, person)) return false;
  return typeof approvers === "string" || approvers.some((approver) => sameApprover(approver, person));
}

/** Whom the rule admits, as the subject of a sentence. For a request, see `whoMayAnswer`. */
export function describeApprovers({ rule: { approvers }, requester }: Access, t: Words = english): string {
  if (approvers === "anyone") return t("anyone here");
  if (approvers === "anyone-but-requester")
    return requester?.name ? t("anyone here but {name}", { name: requester.name }) : t("anyone here but the requester");
  const names = approvers.map((approver) => ({ name: nameOfApprover(approver, t) }));
  return listNames(names, "or", t) || (approvers.length === 1 ? t("the named approver") : t("the named approvers"));
}

export function nameOfApprover(approver: Approver, t: Words = english): string | undefined {
  if ("group" in approver)
    return approver.name ? t("a member of {group}", { group: approver.name }) : t("a member of the approving group");
  if ("managerOf" in approver) {
    const name = nameOfApprover(approver.managerOf, t);
    return name ? t("the manager of {name}", { name }) : t("the manager of the person named");
  }
  return approver.name || (isByEmail(approver) ? approver.email : undefined);
}

const MOST_NAMES = 8;
const LONGEST_NAME = 60;

/** Short enough for a card, however many people there are. Empty if none has a name. */
export function listNames(people: readonly { name?: string }[], conjunction: "and" | "or", t: Words = english): string {
  const names = people.flatMap(({ name }) => (name ? clip(name, LONGEST_NAME) : [])).slice(0, MOST_NAMES);
  const others = people.length - names.length;
  if (names.length > 0 && others > 0) names.push(t("{count} others", { count: others }));
  return t.list(names, conjunction);
}
