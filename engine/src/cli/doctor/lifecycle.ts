import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import { readActions } from "./actions.ts";
import { parsed, readText } from "./files.ts";
import { error, type Finding } from "./findings.ts";
import { checkManifest } from "./manifest.ts";
import { assumeSet, checkPlaceholders, fill, type Variables } from "./placeholders.ts";

/** Variables that an action sets without naming them in the yml. */
const IMPLICIT_OUTPUTS: Record<string, string[]> = {
  "teamsApp/create": ["TEAMS_APP_TENANT_ID"],
  "aadApp/update": ["AAD_APP_ACCESS_AS_USER_PERMISSION_ID"],
};

/** Walks a yml file's actions in the order that they run, adding what each one supplies to `variables`. */
export function* checkLifecycle(root: string, file: string, variables: Variables, envFile: string): Generator<Finding> {
  const normal = (named: string) => posix.normalize(fill(named, variables));
  const built = new Set<string>();

  function* checkTemplate(template: string, isAppManifest: boolean): Generator<Finding> {
    const text = readText(root, template);
    const unset = [...checkPlaceholders(template, text, variables, envFile)];
    yield* unset;
    if (unset.length > 0) return;
    const filled = fill(text, variables);
    // The toolkit strips a byte order mark from the app manifest, and from no other JSON file.
    if (isAppManifest) yield* checkManifest(root, template, filled.trimStart());
    else if (!text.startsWith("\uFEFF")) parsed(template, () => JSON.parse(filled));
    else yield error(template, "It starts with a byte order mark.", "Save it without one.");
  }

  for (const { uses, with: inputs, writeToEnvironmentFile } of readActions(root, file)) {
    yield* checkPlaceholders(file, JSON.stringify(inputs), variables, envFile);
    assumeSet(variables, IMPLICIT_OUTPUTS[uses] ?? []);

    const templates = [inputs.manifestPath, ...inputs.templates.map((template) => template.parameters)];
    const bicep = inputs.templates.map((template) => template.path);
    for (const named of [...templates, ...bicep, inputs.ignoreFile, inputs.appPackagePath]) {
      if (named === undefined || built.has(normal(named))) continue;
      const path = normal(named);
      if (!existsSync(resolve(root, path))) {
        yield error(file, `${uses} needs ${path}, which does not exist.`, "Correct the path or restore the file.");
      } else if (templates.includes(named)) {
        yield* checkTemplate(path, uses.startsWith("teamsApp/"));
      } else if (bicep.includes(named)) {
        assumeSet(variables, outputsOf(readText(root, path)));
      }
    }

    if (inputs.outputZipPath) built.add(normal(inputs.outputZipPath));
    const fromScript = String(inputs.run).match(/(?<=::set-teamsfx-env\s+)\w+/g) ?? [];
    assumeSet(variables, [...Object.values(writeToEnvironmentFile), ...fromScript]);
  }
}

/** The variables that the toolkit makes of a Bicep template's outputs. */
const outputsOf = (bicep: string) => (bicep.match(/(?<=^output\s+)\w+/gm) ?? []).map((name) => name.toUpperCase());
