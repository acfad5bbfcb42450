// Locks the packages that `--sdk agents` adds, at the range that this repository's own package.json gives the SDK.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runInstall } from "../generators/shared/programs.ts";

const SDK = "@microsoft/agents-hosting";
const dependencies = { [SDK]: JSON.parse(readFileSync("package.json", "utf8")).devDependencies[SDK] };

const folder = mkdtempSync(join(tmpdir(), "agents-sdk-"));
writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies }));
const flags = ["--package-lock-only", "--install-strategy=shallow", "--omit-lockfile-registry-resolved"];
if (!runInstall(folder, ["npm", "install", ...flags])) process.exit(1);
const { packages } = JSON.parse(readFileSync(join(folder, "package-lock.json"), "utf8"));
rmSync(folder, { recursive: true });

const locked = JSON.stringify({ ...packages, "": { dependencies } }, null, 2);
writeFileSync("templates/agents-sdk/packages.json", `${locked}\n`);
