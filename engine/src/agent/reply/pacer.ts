/** Does a job when it is wanted and allowed, one at a time. Wanting it again before then costs nothing. */
export class Pacer {
  #wantedAt = Number.POSITIVE_INFINITY;
  #wake = () => {};

  constructor(
    private readonly allowedAt: () => number,
    private readonly job: () => Promise<void>,
  ) {}

  want(inMs: number): void {
    const at = performance.now() + inMs;
    if (at >= this.#wantedAt) return;
    this.#wantedAt = at;
    this.#wake();
  }

  forget(): void {
    this.#wantedAt = Number.POSITIVE_INFINITY;
  }

  /** Resolves once `ended` is aborted and no job is under way. */
  async run(ended: AbortSignal): Promise<void> {
    ended.addEventListener("abort", () => this.#wake());
    while (!ended.aborted) {
      const waitMs = Math.max(this.#wantedAt, this.allowedAt()) - performance.now();
      if (waitMs > 0) await this.#nap(Math.min(waitMs, 60_000));
      else {
        this.forget();
        await this.job();
      }
    }
  }

  #nap(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds).unref();
      this.#wake = () => resolve(clearTimeout(timer));
    });
  }
}
