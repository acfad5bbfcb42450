// A transaction must not wait for the network, yet only inside one does it become clear what has to be looked up. So
// it is rolled back, the look-up is made, and it runs again with the result at hand.

import { because } from "../languages/index.ts";
import { DirectoryError } from "../people/directory.ts";
import type { Transaction } from "../store/index.ts";
import { EngineError } from "../support/errors.ts";
import { within } from "../support/time.ts";
import type { ConnectedKernel } from "./kernel.ts";
import { lookUpFailureOf, type People } from "./people.ts";

/** Someone who has clicked is waiting, and a dialog has about five seconds. */
const PATIENCE_MS = 3500;

type LookedUp<T> = { value: T; failure?: undefined } | { value?: undefined; failure: DirectoryError };

const results = new WeakMap<Transaction, Map<string, LookedUp<unknown>>>();

class LookUpNeeded extends EngineError {
  constructor(
    readonly key: string,
    readonly ask: (people: People) => Promise<unknown>,
  ) {
    super("This transaction needs a look-up. Run it with `withLookUps`.");
  }
}

/** What `ask` gave a moment ago. Only for work that `withLookUps` runs. */
export function lookedUp<T>(tx: Transaction, key: string, ask: (people: People) => Promise<T>): LookedUp<T> {
  const result = results.get(tx)?.get(key);
  if (!result) throw new LookUpNeeded(key, ask);
  return result as LookedUp<T>;
}

/** A transaction whose work may call `lookedUp`. No result outlives it. */
export async function withLookUps<T>(kernel: ConnectedKernel, work: (tx: Transaction) => Promise<T>): Promise<T> {
  let known: Map<string, LookedUp<unknown>> | undefined;
  const again = (tx: Transaction) => {
    if (known) results.set(tx, known);
    return work(tx).finally(() => results.delete(tx));
  };
  for (;;) {
    try {
      return await kernel.db.transaction(known ? again : work);
    } catch (needed) {
      if (!(needed instanceof LookUpNeeded)) throw needed;
      const result = await within(PATIENCE_MS, needed.ask(kernel.people), () => {
        throw new DirectoryError(because("the answer did not come in time"), "passing");
      }).then(
        (value) => ({ value }),
        (err) => {
          kernel.log.warn({ err }, "look-up failed");
          return { failure: lookUpFailureOf(err) };
        },
      );
      known = (known ?? new Map()).set(needed.key, result);
    }
  }
}
