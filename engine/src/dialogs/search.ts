import * as z from "zod";
import { cardClicked } from "../approvals/clicks.ts";
import { parseButtonId, searchKeyOf } from "../cards/buttons.ts";
import { type FieldSpec, wireValueOf } from "../cards/fields.ts";
import { inert } from "../cards/literal.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Incoming } from "../messaging/activities.ts";
import { samePerson } from "../people/person.ts";
import type { Transaction } from "../store/index.ts";
import * as pending from "../store/pending.ts";
import { clip } from "../support/text.ts";

/** As many as Teams shows. */
const MOST_RESULTS = 15;
const LONGEST_QUERY = 256;

const query = z.object({ dataset: z.string(), queryText: z.string().catch("") });

const folded = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Finds options as someone types in a `<Select search>`. Gives `undefined` for any other invoke. */
export async function receiveSearch(kernel: Kernel, tx: Transaction, invoke: Incoming<"invoke">) {
  const asked = invoke.detail.name === "application/search" ? query.safeParse(invoke.detail.value).data : undefined;
  const target = asked && parseButtonId(asked.dataset);
  if (!asked || !target) return undefined;

  const fields = await fieldsOnForm(kernel, tx, invoke, asked.dataset, target.messageId);
  const field = fields.find(({ name, search }) => search && searchKeyOf(name) === target.key);
  const typed = folded(asked.queryText.slice(0, LONGEST_QUERY)).trim();
  const words = typed.split(/\s+/);
  // An exact match goes first, or longer names that contain it could crowd it out for good.
  const rank = (text: string) => (text === typed ? 0 : text.startsWith(typed) ? 1 : 2);
  const results = (field?.options ?? [])
    .map(({ label, value }) => ({ title: label || value, value, text: folded(label || value) }))
    .filter(({ text }) => words.every((word) => text.includes(word)))
    .sort((one, other) => rank(one.text) - rank(other.text))
    .slice(0, MOST_RESULTS)
    .map(({ title, value }) => ({ title: inert(clip(title, LONGEST_QUERY)), value: wireValueOf(field?.kind, value) }));
  return { reply: { statusCode: 200, type: "application/vnd.microsoft.search.searchResponse", value: { results } } };
}

/** The fields of a dialog or card, for someone who could also click its buttons. */
async function fieldsOnForm(
  kernel: Kernel,
  tx: Transaction,
  invoke: Incoming<"invoke">,
  dataset: string,
  messageId: string,
): Promise<FieldSpec[]> {
  const held = await pending.lock(tx, messageId, invoke.conversation.id, kernel.now());
  if (held?.kind === "dialog") return samePerson(held.by, invoke.from) ? held.fields : [];
  const detail = { id: dataset, value: undefined, values: {} };
  const found = await cardClicked(kernel, tx, { ...invoke, kind: "click", detail });
  return found.outcome === "found" ? ((found.request?.spec ?? found.card.controls)?.fields ?? []) : [];
}
