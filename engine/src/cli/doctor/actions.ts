import { parse } from "yaml";
import * as z from "zod";
import { parsed, readText } from "./files.ts";
import { CannotCheck, error } from "./findings.ts";

const path = z.string().optional();
const Action = z.object({
  uses: z.string(),
  with: z.looseObject({
    manifestPath: path,
    ignoreFile: path,
    appPackagePath: path,
    outputZipPath: path,
    templates: z.array(z.object({ path: z.string(), parameters: path })).default([]),
  }),
  writeToEnvironmentFile: z.record(z.string(), z.string()).default({}),
});
const stage = z.array(Action).default([]);
const Lifecycle = z.object({ provision: stage, deploy: stage, publish: stage });

/** The actions of one of the toolkit's yml files, in the order that they run. */
export function readActions(root: string, file: string): z.output<typeof Action>[] {
  const { data, error: flaw } = Lifecycle.safeParse(parsed(file, () => parse(readText(root, file))));
  if (flaw) throw new CannotCheck(error(file, z.prettifyError(flaw), "Correct the file."));
  return [...data.provision, ...data.deploy, ...data.publish];
}
