import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import helpers from "yeoman-test";
import AppGenerator from "../../generators/app/index.ts";
import FlowGenerator from "../../generators/flow/index.ts";
import { generateProject, read, readJson, removeTempFolders, repository, tempFolder } from "../support/project.ts";

afterAll(() => {
  // yeoman-test leaves the process in the last project, which Windows would refuse to delete.
  process.chdir(repository);
  removeTempFolders();
});

const yo = (generator, cwd) => helpers.run(generator, { tmpdir: false, cwd, autoCleanup: false }, { cwd });

function pretendTerminal() {
  for (const stream of [process.stdin, process.stdout]) {
    const { isTTY } = stream;
    stream.isTTY = true;
    onTestFinished(() => void Object.assign(stream, { isTTY }));
  }
}

test("Yeoman and the bin write the same project", async () => {
  const cwd = tempFolder();
  await yo(AppGenerator, cwd).withArguments(["my-bot"]).withOptions({ name: "R&D", tab: false, skipInstall: true });

  const fromBin = generateProject("--name", "R&D", "--no-tab");
  for (const file of [".yo-rc.json", ".yo-base.json.gz", "appPackage/manifest.json"]) {
    expect(read(join(cwd, "my-bot"), file)).toBe(read(fromBin, file));
  }
});

test("in a terminal it asks for what the flags leave open", async () => {
  pretendTerminal();
  const cwd = tempFolder();
  await yo(AppGenerator, cwd)
    .withOptions({ copilot: false, skipInstall: true })
    .withAnswers({ folder: "night", name: "Night Shift", tab: false, copilot: true });

  expect(readJson(join(cwd, "night"), ".yo-rc.json")["generator-copilotkit-teams"].answers).toEqual({
    name: "Night Shift",
    slug: "night",
    tab: false,
    copilot: false,
  });
});

test("--yes asks nothing, even when yo has taken the folder for its value", async () => {
  pretendTerminal();
  const cwd = tempFolder();
  await yo(AppGenerator, cwd).withOptions({ yes: "ops-bot", skipInstall: true }).withAnswers({ name: "Asked" });

  expect(readJson(join(cwd, "ops-bot"), "appPackage/manifest.json").name.full).toBe("Ops Bot");
});

test("the flow generator finds the project from a folder inside it", async () => {
  const project = generateProject();
  await yo(FlowGenerator, join(project, "src/flows")).withArguments(["release"]);

  expect(existsSync(join(project, "src/flows/release.tsx"))).toBe(true);
});

test("of a flag given twice the last counts, as it does for the bin", async () => {
  const cwd = tempFolder();
  await yo(AppGenerator, cwd).withOptions({ name: ["First", "Last"], skipInstall: [true, true] });

  expect(readJson(cwd, "appPackage/manifest.json").name.full).toBe("Last");
});

test("a file system error reaches yo without the code that yo would crash on", async () => {
  const project = generateProject();
  rmSync(join(project, "src"), { recursive: true });

  const error = await yo(FlowGenerator, project)
    .withArguments(["release"])
    .catch((thrown) => thrown);

  expect(error.message).toContain("no such file or directory");
  expect(error.code).toBeUndefined();
});
