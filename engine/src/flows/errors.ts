import type { Transaction } from "../store/index.ts";
import { EngineError } from "../support/errors.ts";

/**
 * A step threw, on its last try. Only the message is stored, so a flow sees this same error on every replay.
 *
 * @example
 * await step("deploy", deploy).catch((error) => {
 *   if (!(error instanceof StepFailedError)) throw error;
 *   return thread.post(`The deployment failed: ${error.message}`);
 * });
 */
export class StepFailedError extends EngineError {
  constructor(
    readonly step: string,
    message: string,
  ) {
    super(message);
  }
}

/**
 * A step was cut short by a crash or by its time-out, so nobody knows whether it took effect. The chat has been told.
 * Left uncaught, it stops the run for an operator, which is usually right.
 *
 * @example
 * await step("pay", pay).catch((error) => {
 *   if (!(error instanceof StepInterruptedError)) throw error;
 *   return step("ask the bank", () => bank.findPayment(input.reference), { idempotent: true });
 * });
 */
export class StepInterruptedError extends EngineError {
  constructor(readonly step: string) {
    super(`The step "${step}" was cut short, and may or may not have taken effect.`);
  }
}

/** The flow's code no longer does what its journal says it did. The flow cannot catch this. */
export class ReplayError extends EngineError {}

/** Going on could carry out the wrong thing, so the run is held for an operator. The flow cannot catch this. */
export class HoldError extends ReplayError {
  constructor(
    readonly step: string,
    message: string,
    /** Adds to the message what only the store knows. */
    readonly explain?: (tx: Transaction) => Promise<string>,
  ) {
    super(message);
  }
}

/**
 * What was sent to a flow does not fit it, and nothing was stored.
 *
 * @example
 * await thread.start(expense, input).catch((error) => {
 *   if (!(error instanceof InvalidInputError)) throw error;
 *   return thread.post(error.message);
 * });
 */
export class InvalidInputError extends EngineError {}
