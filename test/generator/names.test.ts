import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkName, nameFromFolder, resourceNameOf, shortNameOf, slugOf } from "../../generators/app/names.ts";
import { renderProject } from "../../generators/app/render.ts";

test.each([
  [`Pat's "Ops" & Co`, "pats-ops-co", "patsopsco"],
  ["审批机器人", "teams-bot", "teamsbot"],
  ["Équipe Café", "equipe-cafe", "equipecafe"],
  ["24x7 on-call", "24x7-on-call", "x7oncall"],
  ["http", "http-bot", "httpbot"],
  ["HR", "hr-bot", "hrbot"],
  ["Microsoft Helper", "microsoft-helper", "helper"],
])("%s gives the package %s and the Azure name %s", (name, slug, resource) => {
  expect([slugOf(name), resourceNameOf(slugOf(name))]).toEqual([slug, resource]);
});

test("any text gives a valid package name, Azure name and short name", () => {
  const text = fc.oneof(fc.string({ unit: "grapheme", maxLength: 60 }), fc.string({ maxLength: 60 }));
  const valid = fc.property(text, (name) => {
    expect(slugOf(name)).toMatch(/^[a-z0-9][a-z0-9-]{2,38}[a-z0-9]$/);
    expect(resourceNameOf(slugOf(name))).toMatch(/^[a-z][a-z0-9]{2,11}$/);
    expect(`${shortNameOf(name)}local`.length).toBeLessThanOrEqual(30);
    expect(shortNameOf(name).isWellFormed()).toBe(true);
  });
  fc.assert(valid, { seed: 2, numRuns: 500 });
});

test("a long name is shortened between words, or else between characters", () => {
  expect(shortNameOf("Contoso Expense Approvals Assistant")).toBe("Contoso Expense Approvals");
  expect(shortNameOf("👩‍👩‍👧".repeat(4))).toBe("👩‍👩‍👧".repeat(3));
});

test("a folder suggests a name", () => {
  expect(["expense-bot", "iOS builds", "on_call"].map(nameFromFolder)).toEqual([
    "Expense Bot",
    "iOS builds",
    "On Call",
  ]);
});

test.each([`Ops \${{SECRET_BOT_PASSWORD}}`, "$[file('.env')]", "[[key]]", "{{state.id}}"])(
  "%s is refused, since the toolkit would expand it",
  (name) => expect(() => checkName(name)).toThrow("starts a placeholder"),
);

test("a name stays text in the manifest and the README", () => {
  const name = "R&D <b> $& *x* \\";
  const files = renderProject({ name, slug: "true", tab: true, copilot: false });

  expect(JSON.parse(files.get("appPackage/manifest.json")).name).toEqual({
    short: `${name}\${{APP_NAME_SUFFIX}}`,
    full: name,
  });
  expect(files.get("README.md").split("\n")[0]).toBe("# R\\&D \\<b\\> \\$& \\*x\\* \\\\");
  expect(files.get("teamsapp.local.yml")).toContain('name: "true"\n');
});
