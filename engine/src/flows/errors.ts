/** A step threw. Only the message is stored, so a flow sees this same error on its first run and on every replay. */
export class StepFailedError extends Error {
  override name = "StepFailedError";
  constructor(
    readonly step: string,
    message: string,
  ) {
    super(message);
  }
}

/** The process died during a step, so nobody knows whether it took effect. The chat has been told. */
export class StepInterruptedError extends Error {
  override name = "StepInterruptedError";
  constructor(readonly step: string) {
    super(`The step "${step}" was cut short, and may or may not have taken effect.`);
  }
}

/** The flow's code no longer does what its journal says it did. The flow cannot catch this. */
export class ReplayError extends Error {
  override name = "ReplayError";
}

export function nestedWaitError(name: string, running: string[]): Error {
  return new Error(
    `"${name}" was reached inside the step "${running.join('" or "')}", or beside it after an \`await\` outside any ` +
      "step. A step cannot wait: call `step` and `awaitChoice` from the flow itself, and put other awaits in steps.",
  );
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
