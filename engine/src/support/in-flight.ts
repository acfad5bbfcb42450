/**
 * Counts work that is under way, for a shutdown to wait for. A `Set` of promises would keep their results alive: each
 * table that V8 outgrows points to its entries and to the next table, until a full collection.
 */
export class InFlight {
  #count = 0;
  #idle: PromiseWithResolvers<void> | undefined;

  add<T>(work: Promise<T>): Promise<T> {
    this.#count++;
    work.then(this.#end, this.#end);
    return work;
  }

  readonly #end = () => {
    if (--this.#count > 0) return;
    this.#idle?.resolve();
    this.#idle = undefined;
  };

  async idle(): Promise<void> {
    if (this.#count === 0) return;
    this.#idle ??= Promise.withResolvers();
    await this.#idle.promise;
  }
}
