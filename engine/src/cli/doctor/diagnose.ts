import { checkStrayLifecycles, environmentChecks } from "./environments.ts";
import { collect, type Finding } from "./findings.ts";
import { checkSettings } from "./settings.ts";

/** Everything wrong with the project in `root`. It contacts nothing but the database in the settings. */
export async function diagnose(root: string, shell: NodeJS.ProcessEnv): Promise<Finding[]> {
  const checks = [checkSettings(root, shell), checkStrayLifecycles(root), ...environmentChecks(root, shell)];
  const findings = (await Promise.all(checks.map(collect))).flat();
  // Environments share files, so several can find the same fault.
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}
