import { afterAll, expect, test } from "vitest";
import { generateProject, mustRun, readJson, removeTempFolders } from "../support/project.ts";
import { npmInstall } from "./support.ts";

afterAll(removeTempFolders);

test.for([[[]], [["--no-tab"]], [["--sdk", "agents"]]])(
  "with %j, the lock file is one that npm finds whole, and has no reason to change",
  ([flags]) => {
    const project = generateProject(...flags);
    const versions = () =>
      Object.entries(readJson(project, "package-lock.json").packages).map(([path, { version }]) => [path, version]);
    const before = versions();

    mustRun(project, ["npm", "ls", "--all", "--package-lock-only"]);
    mustRun(project, [...npmInstall, "--package-lock-only"]);

    expect(versions()).toEqual(before);
  },
);
