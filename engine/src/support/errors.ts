/**
 * What every error class of the engine extends. A mistake in a call is a plain `TypeError` or `RangeError`.
 *
 * @example
 * try {
 *   await step("deploy", deploy);
 * } catch (error) {
 *   if (error instanceof EngineError) await thread.post(error.message);
 * }
 */
export class EngineError extends Error {
  constructor(message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = new.target.name;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
