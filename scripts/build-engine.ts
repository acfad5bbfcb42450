import { chmodSync, constants, cpSync, mkdirSync, rmSync } from "node:fs";
import { spawnSync } from "cross-spawn";
import { createSync } from "tar";

const VENDOR = "templates/bot/vendor";
const BIN = "dist/cli/main.js";

for (const folder of ["engine/dist", "engine/docs", VENDOR]) rmSync(folder, { recursive: true, force: true });
if (spawnSync("tsc", ["-p", "engine/tsconfig.build.json"], { stdio: "inherit" }).status !== 0) process.exit(1);
chmodSync(`engine/${BIN}`, 0o755);

// The manual travels with each project.
for (const path of ["docs", "CHANGELOG.md", "LICENSE"]) cpSync(path, `engine/${path}`, { recursive: true });

// npm says what belongs in the package. Its own tarball would vary with the umask of whoever builds it.
const listing = spawnSync("npm", ["pack", "./engine", "--dry-run", "--json"], { encoding: "utf8" });
const [packed] = Object.values<{ filename: string; files?: { path: string }[] }>(JSON.parse(listing.stdout));
if (!packed?.files) throw new Error(`npm could not list the engine's files: ${listing.stderr}`);

mkdirSync(VENDOR);
createSync(
  {
    file: `${VENDOR}/${packed.filename}`,
    cwd: "engine",
    prefix: "package",
    gzip: { level: 9 },
    portable: true,
    mtime: new Date("2000-01-01T00:00:00Z"),
    filter(path, stats) {
      // One link each, or files that a tool has hard-linked would be packed as links.
      Object.assign(stats, { mode: constants.S_IFREG | (path === BIN ? 0o755 : 0o644), nlink: 1 });
      return true;
    },
  },
  packed.files.map(({ path }) => path).sort(),
);
