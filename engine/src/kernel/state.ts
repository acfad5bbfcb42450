import type { z } from "zod";
import type { Person } from "../people/person.ts";
import type { Database, Transaction } from "../store/index.ts";
import * as stored from "../store/state.ts";
import { asStored } from "../support/json.ts";

export type StateKey<Value> = { readonly name: string; readonly schema: z.ZodType<Value> };

/**
 * Names a durable value. Give the schema a `.default()` or make it `.optional()`, for the time before it is set.
 *
 * @example
 * const visits = defineState("visits", z.number().default(0));
 * bot.onCommand("count", async ({ thread, userState }) => thread.post(await userState.update(visits, (n) => n + 1)));
 */
export const defineState = <Value>(name: string, schema: z.ZodType<Value>): StateKey<Value> => ({ name, schema });

export const conversationHolder = (id: string): string => `conversation:${id}`;
export const personHolder = ({ id }: Pick<Person, "id">): string => `person:${id}`;

/** The durable values of one conversation or one person. */
export class State {
  constructor(
    private readonly db: Database,
    private readonly holder: string,
  ) {}

  get<Value>(key: StateKey<Value>): Promise<Value> {
    return this.db.read((tx) => this.#read(tx, key));
  }

  /** Atomic across handlers and instances. `change` may be called more than once. Returns the new value. */
  update<Value>(key: StateKey<Value>, change: (current: Value) => Value): Promise<Value> {
    return this.#write(key, async (tx) => change(await this.#read(tx, key)));
  }

  async set<Value>(key: StateKey<Value>, value: Value): Promise<void> {
    await this.#write(key, async () => value);
  }

  async delete({ name }: StateKey<unknown>): Promise<void> {
    await this.db.transaction((tx) => stored.remove(tx, { holder: this.holder, name }));
  }

  async #read<Value>(tx: Transaction, { name, schema }: StateKey<Value>): Promise<Value> {
    return schema.parse((await stored.read(tx, { holder: this.holder, name }))?.stored.value);
  }

  #write<Value>({ name, schema }: StateKey<Value>, next: (tx: Transaction) => Promise<Value>): Promise<Value> {
    return this.db.transaction(async (tx) => {
      await tx.lock(`${this.holder}/${name}`);
      const written = asStored(await next(tx));
      // Checked as it will be read, so that a write cannot leave behind a value that no read accepts.
      const value = schema.parse(written);
      await stored.write(tx, { holder: this.holder, name, stored: { value: written } });
      return value;
    });
  }
}
