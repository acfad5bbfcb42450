import { findRecipient, type Recipient, seatsToGive, transfer } from "../approvals/hand-on.tsx";
import { approversOf, everyoneAsked, rosterOf, whoMayAnswer } from "../approvals/roster.ts";
import { nearOf } from "../approvals/routing.ts";
import { sameApprover } from "../approvals/rule.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { lookUpFailureOf, type People } from "../kernel/people.ts";
import { isByEmail, type PersonRef, parseWho, type Who } from "../people/person.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import type { RequestRow } from "../store/tables.ts";

type Reassignment = { target: string; to: string; from?: string; reason?: string };

/** Gives an open request to someone else, whatever its flow allows. Returns a sentence on who may answer now. */
export async function reassign(kernel: Kernel, people: People, { target, to, from, reason }: Reassignment) {
  const [wanted, leaving] = [parseWho(to), from === undefined ? undefined : parseWho(from)];
  const { id, spec } = await kernel.db.read((tx) => openRequest(tx, target));
  if (spec.where.channel !== "msteams") throw new Error("Only a request in Teams can be reassigned.");

  // An id needs no look-up, which matters where the command cannot sign in as the bot.
  const orById = (who: Who) => (error: unknown) => {
    if (!isByEmail(who)) return who;
    throw new Error(
      `${who.email} could not be looked up: ${lookUpFailureOf(error).message}. Give their Teams id or object id.`,
    );
  };
  const recipient: Recipient | undefined = await findRecipient(people, spec, wanted).catch((error) => ({
    person: orById(wanted)(error),
    seesCard: false,
  }));
  if (!recipient) throw new Error(`Nobody known as ${to} shares a chat or a team with the bot.`);
  const given = leaving && ((await people.find(leaving, nearOf(spec)).catch(orById(leaving))) ?? leaving);

  return kernel.db.transaction(async (tx) => {
    await tx.lock(id);
    const request = await openRequest(tx, id);
    const person = given ? approverLike(request, given) : onlyApproverOf(request);
    const [seat] = person ? seatsToGive(request, person) : [];
    if (person && !seat) throw new Error(`${from} has answered already, or has handed this request on.`);
    const problem = await transfer(kernel, tx, request, { from: person, seat, recipient, reason });
    if (problem) throw new Error(problem);
    return `Reassigned. It is now open to ${whoMayAnswer(await openRequest(tx, id))}.`;
  });
}

/** `id` is a request's, or that of a run with one open request. */
async function openRequest(tx: Transaction, id: string): Promise<RequestRow> {
  const named = await requests.find(tx, { id });
  const open = (named ? [named] : await requests.ofRun(tx, { id })).filter(({ answer }) => !answer);
  if (open.length > 1)
    throw new Error(
      `That run has several open requests. Name one:\n${open.map(({ id, spec }) => `${id} ${spec.name}`).join("\n")}`,
    );
  if (!open[0]) throw new Error(`There is no open request, and no run with one, whose id is ${id}.`);
  return open[0];
}

function approverLike(request: RequestRow, who: Who): PersonRef {
  const known = everyoneAsked(request).find((person) => sameApprover(person, who));
  if (!known) throw new Error(`--from names none of its approvers. It is open to ${whoMayAnswer(request)}.`);
  return { ...who, ...known, name: known.name ?? who.name } as PersonRef;
}

/** Undefined where nobody in particular has the request, so that the recipient is added. */
function onlyApproverOf(request: RequestRow): PersonRef | undefined {
  if (typeof request.spec.rule.approvers === "string" || rosterOf(request).groups.length > 0) return undefined;
  const waiting = approversOf(request).filter((person) => seatsToGive(request, person).length > 0);
  if (waiting.length > 1) throw new Error(`Say whose part it is with --from. It is open to ${whoMayAnswer(request)}.`);
  return waiting[0];
}
