import { chmodSync, cpSync, mkdirSync, rmSync } from "node:fs";
import spawn from "cross-spawn";

const VENDOR = "templates/bot/vendor";

function run(program: string, ...args: string[]): void {
  if (spawn.sync(program, args, { stdio: "inherit" }).status !== 0) process.exit(1);
}

for (const folder of ["engine/dist", "engine/docs", VENDOR]) rmSync(folder, { recursive: true, force: true });
run("tsc", "-p", "engine/tsconfig.build.json");
chmodSync("engine/dist/cli/main.js", 0o755);

// The manual travels with each project. npm gives every file in a tarball one date, so equal files pack to equal bytes.
for (const path of ["docs", "CHANGELOG.md", "LICENSE"]) cpSync(path, `engine/${path}`, { recursive: true });
mkdirSync(VENDOR);
run("npm", "pack", "--workspace=engine", "--silent", `--pack-destination=${VENDOR}`);
