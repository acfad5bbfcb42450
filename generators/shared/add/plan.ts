import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ejs from "ejs";
import type { Call, Plan } from "../command.ts";
import { type Changes, readText } from "../files.ts";
import { packagePath } from "../package.ts";
import { runBiome } from "../programs.ts";
import { findProject } from "../record.ts";
import type { Addition } from "./command.ts";
import { namesFor } from "./naming.ts";
import { importLine, register } from "./register.ts";

export async function planAddition(addition: Addition, { cwd, argument, ask, log }: Call): Promise<Plan> {
  const { kind, registry, list } = addition;
  const { root } = findProject(cwd);
  const typed =
    argument ?? (await ask?.text({ name: "name", message: `The ${kind}'s name?`, default: "purchase-order" }));
  if (!typed) throw new Error(`Name the ${kind}, as in: copilotkit-teams add ${kind} purchase-order`);

  const stub = (part: string) => readText(packagePath(`templates/${kind}/${part}.tsx.ejs`)).text;
  const current = existsSync(join(root, registry)) ? readText(join(root, registry)) : undefined;
  const neighbours = [current?.text, stub("source"), addition.statement?.({ name: "", identifier: "", title: "" })];
  const names = namesFor(typed, kind, neighbours.join("\n"));
  const [source, test] = [addition.source(names.name), addition.test(names.name)];
  const owner = findOwner(root, [source, test], addition.claim(names.name));
  if (owner) throw new Error(`The name "${names.name}" is taken: see ${owner}. Choose another.`);

  const from = `./${posix.relative(posix.dirname(registry), source)}`;
  const registration = { list, identifier: names.identifier, from, statement: addition.statement?.(names) };
  const registered = current && register(current.text, registration);

  const changes: Changes = new Map([
    [source, ejs.render(stub("source"), names)],
    [test, ejs.render(stub("test"), names)],
  ]);
  if (registered) changes.set(registry, current.restyle(registered));
  // A file that the team keeps in another style than Biome's is not reformatted behind their back.
  const toFormat = registered && runBiome(root, registry) ? [source, test, registry] : [source, test];

  return {
    root,
    changes,
    finish() {
      runBiome(root, "--write", ...toFormat);
      log(`Wrote ${source} and ${test}.`);
      if (registered) return log(`Registered it in ${registry}. ${addition.hint(names.name)}`);
      log(`Found no list of ${list} in ${registry}. Add ${names.identifier} to yours, with:\n`);
      log([importLine(registration), registration.statement].filter(Boolean).join("\n\n"));
    },
  };
}

function findOwner(root: string, paths: string[], claim: RegExp): string | undefined {
  const existing = paths.flatMap((path) => [path, path.replace(/x$/, "")]).find((path) => existsSync(join(root, path)));
  if (existing) return existing;
  return readdirSync(join(root, "src"), { recursive: true, encoding: "utf8" })
    .map((path) => `src/${path.replaceAll("\\", "/")}`)
    .filter((path) => /\.tsx?$/.test(path) && !path.startsWith("src/kit/"))
    .find((path) => claim.test(readFileSync(join(root, path), "utf8").replace(/^\s*\/\/.*/gm, "")));
}
