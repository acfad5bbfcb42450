import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, posix } from "node:path";
import type { TeamsManifestV1D25 } from "@microsoft/app-manifest";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import { parsed } from "./files.ts";
import { CannotCheck, error, type Finding } from "./findings.ts";
import { checkIcon } from "./icons.ts";
import { checkTeamsRules } from "./teams-rules.ts";

export type Manifest = TeamsManifestV1D25.TeamsManifestV1D25;

const SCHEMAS = join(dirname(createRequire(import.meta.url).resolve("@microsoft/app-manifest")), "json-schemas/teams");
// Microsoft's patterns hold escapes that are illegal in Unicode mode.
const ajv = new Ajv.default({ allErrors: true, strict: false, unicodeRegExp: false, code: { optimize: false } });
addFormats.default(ajv);

/** Checks the app manifest, given its text with the placeholders filled in. */
export function* checkManifest(root: string, file: string, text: string): Generator<Finding> {
  const manifest: Manifest = parsed(file, () => JSON.parse(text));
  const version = String(manifest?.manifestVersion);
  const validate = validatorFor(file, version);
  if (!validate(manifest)) {
    for (const { instancePath, message, params } of validate.errors ?? []) {
      const detail = params.additionalProperty ?? params.allowedValues?.join(", ");
      const problem = `${instancePath || "The manifest"} ${message}${detail ? `: ${detail}` : ""}.`;
      const suffix = instancePath === "/name/short" ? " The name includes APP_NAME_SUFFIX." : "";
      yield error(file, problem, `Change it to fit manifest schema ${version}.${suffix}`);
    }
    return;
  }
  yield* checkTeamsRules(file, manifest);
  for (const kind of ["color", "outline"] as const) {
    yield* checkIcon(root, posix.join(posix.dirname(file), manifest.icons[kind]), kind);
  }
}

function validatorFor(file: string, version: string) {
  const path = join(SCHEMAS, version === "devPreview" ? "vDevPreview" : `v${version}`, "MicrosoftTeams.schema.json");
  if (!existsSync(path)) {
    const fix = "Correct manifestVersion, or run `npm update @microsoft/app-manifest`.";
    throw new CannotCheck(error(file, `There is no schema for manifest version ${version}.`, fix));
  }
  return (
    ajv.getSchema(version) ?? ajv.addSchema(JSON.parse(readFileSync(path, "utf8")), version).compile({ $ref: version })
  );
}
