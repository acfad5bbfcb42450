import { conversationHolder } from "../kernel/state.ts";
import * as erasure from "../store/erasure.ts";
import type { Database } from "../store/index.ts";
import { conversationRows, type RowOf, rowsById, rowsOf } from "../store/pages.ts";
import * as pending from "../store/pending.ts";
import * as state from "../store/state.ts";
import type { Identity } from "./identity.ts";

/** All that is kept about a person outside runs and the audit trail. */
export async function eraseTraces(db: Database, person: Identity) {
  const chats: string[] = [];
  for await (const { id, address } of conversationRows(db))
    if (person.is(address.with ?? address.member)) chats.push(id);
  const holders = new Set(chats.map(conversationHolder));

  let stateValues = 0;
  const values = rowsOf<RowOf<typeof erasure.statePage>>(db, (tx, last) =>
    erasure.statePage(tx, { holder: last?.holder ?? "", name: last?.name ?? "" }),
  );
  for await (const { holder, name, stored } of values) {
    // The kit's own records of a shared chat go whole. What the team keeps there is the team's to clean.
    if (!holders.has(holder) && !person.appearsIn(holder) && !(name.startsWith("kit:") && person.appearsIn(stored)))
      continue;
    await db.transaction((tx) => state.remove(tx, { holder, name }));
    stateValues++;
  }
  for await (const { id, conversation, held } of rowsById(db, erasure.pendingPage)) {
    if (chats.includes(conversation) || person.appearsIn(held))
      await db.transaction((tx) => pending.remove(tx, { id }));
  }
  // Other people may still use these cards, so only the person is taken out of them.
  for await (const { id, controls } of rowsById(db, erasure.controlsPage)) {
    if (person.appearsIn(controls))
      await db.transaction((tx) => erasure.rewriteControls(tx, { id, controls: person.removeFrom(controls) }));
  }
  for (const id of chats) {
    await db.transaction(async (tx) => {
      await erasure.removeConversation(tx, { id });
      await erasure.removeMessagesIn(tx, { id });
    });
  }
  return { personalChats: chats.length, stateValues };
}
