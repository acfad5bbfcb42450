// The locale that each person last wrote in, for the cards that go to their own chat.
import { LRUCache } from "lru-cache";
import type { PersonRef } from "../people/person.ts";
import type { Database, Transaction } from "../store/index.ts";
import * as state from "../store/state.ts";
import type { Kernel } from "./kernel.ts";
import { personHolder } from "./state.ts";

/** Saves a write on each activity. It expires, since another instance may have seen the person change language. */
const written = new WeakMap<Database, LRUCache<string, string>>();
const keyOf = (id: string) => ({ holder: personHolder({ id }), name: "kit:locale" });

export async function rememberLocale({ db }: Kernel, tx: Transaction, id: string, locale: string): Promise<void> {
  const recent = written.get(db) ?? new LRUCache<string, string>({ max: 10_000, ttl: 3_600_000 });
  if (recent.get(id) === locale) return;
  written.set(db, recent);
  await state.write(tx, { ...keyOf(id), stored: { value: locale } });
  tx.afterCommit(() => recent.set(id, locale));
}

export async function localeOf(tx: Transaction, { id }: PersonRef): Promise<string | undefined> {
  return id ? ((await state.read(tx, keyOf(id)))?.stored.value as string | undefined) : undefined;
}
