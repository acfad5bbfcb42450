import { EngineError } from "../../support/errors.ts";

/** Something wrong with the project. Errors fail the doctor; warnings do not. */
export interface Finding {
  severity: "error" | "warning";
  /** Relative to the project's folder. */
  file: string;
  problem: string;
  fix: string;
}

const finding =
  (severity: Finding["severity"]) =>
  (file: string, problem: string, fix: string): Finding => ({ severity, file, problem, fix });

export const error = finding("error");
export const warning = finding("warning");

/** Ends a check that cannot go on, such as one whose file does not parse. */
export class CannotCheck extends EngineError {
  constructor(readonly finding: Finding) {
    super(finding.problem);
  }
}

/** Runs one check to its end, so that a broken file does not hide what the other checks find. */
export async function collect(check: Iterable<Finding> | AsyncIterable<Finding>): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    for await (const found of check) findings.push(found);
  } catch (thrown) {
    if (!(thrown instanceof CannotCheck)) throw thrown;
    findings.push(thrown.finding);
  }
  return findings;
}
