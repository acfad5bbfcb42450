import { styleText } from "node:util";
import { diagnose } from "./diagnose.ts";

const findings = await diagnose(process.cwd(), process.env);

for (const { severity, file, problem, fix } of findings) {
  const label = process.stdout.isTTY ? styleText(severity === "error" ? "red" : "yellow", severity) : severity;
  console.log(`${label} ${file}\n  ${problem}\n  Fix: ${fix}\n`);
}

const errors = findings.filter(({ severity }) => severity === "error").length;
console.log(findings.length === 0 ? "No problems found." : `Errors: ${errors}. Warnings: ${findings.length - errors}.`);
process.exitCode = errors > 0 ? 1 : 0;
