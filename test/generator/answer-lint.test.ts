import { afterAll, expect, test } from "vitest";
import { generateProject, linkDependencies, mustRun, removeTempFolders, run, write } from "../support/project.ts";

afterAll(removeTempFolders);

const ask = 'await thread.awaitChoice(card, { name: "q" })';
const held = `const ok = ${ask};`;

const WRONG = [
  'const ok = await thread.awaitChoice<boolean>(card, { name: "q" }); if (ok) deploy();',
  `${held} if (ok) deploy(); else return;`,
  `${held} if (!ok) return; deploy();`,
  `${held} ok ? deploy() : undefined;`,
  `${held} ok && deploy();`,
  `${held} ok || deploy();`,
  `${held} while (ok) deploy();`,
  `${held} do deploy(); while (ok);`,
  `${held} if (deploy() && ok) deploy();`,
  `${held} [ok].map(() => Boolean(ok));`,
  `${held} await Promise.resolve().then(() => { if (ok) deploy(); });`,
  `if (${ask}) deploy();`,
  `if (!(${ask})) return; deploy();`,
  `let ok; ok = ${ask}; if (ok) deploy();`,
];
const RIGHT = [
  `${held} if (ok.status === "answered" && ok.value === true) deploy();`,
  `let last: kit.Answer | undefined; while (!last) last = ${ask}; deploy();`,
  "const ok = deploy(); if (ok && card) await thread.post(card);",
];

const fileOf = (body: string) => `import type * as kit from "#kit";

declare const card: kit.Content;

export async function flow(thread: kit.FlowThread, deploy: () => boolean) { ${body} }
`;

test("npm run check refuses an answer that is used as a boolean, and says what to write", () => {
  const project = linkDependencies(generateProject());
  const add = (folder: string, bodies: string[]) => {
    for (const [index, body] of bodies.entries()) write(project, `src/${folder}/case${index}.ts`, fileOf(body));
    mustRun(project, ["npx", "biome", "format", "--write", `src/${folder}`]);
  };
  add("right", RIGHT);
  mustRun(project, ["npm", "run", "check"]);

  add("wrong", WRONG);
  const { status, output } = run(project, ["npm", "run", "check"], { NO_COLOR: "1" });

  expect(status).toBe(1);
  expect(output).toContain("answer.status === 'answered' && answer.value === true");
  expect(WRONG.filter((_, index) => !new RegExp(`case${index}\\.ts:\\d+:\\d+ plugin`).test(output))).toEqual([]);
});
