import { once } from "node:events";
import { rmSync } from "node:fs";
import { get } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import {
  edit,
  freePort,
  generateProject,
  linkDependencies,
  removeTempFolders,
  repository,
  run,
  write,
} from "../support/project.ts";
import { openPlayground, runDev, startDev } from "./dev.ts";

afterAll(removeTempFolders);

const linkIn = (output: string) => /http:\S+\/tab#\S+/.exec(output)?.[0] ?? "";

const isOpen = (host: string, port: number) => {
  const socket = connect(port, host);
  return once(socket, "connect").then(
    () => Boolean(socket.destroy()),
    () => false,
  );
};

test("an approval asked for in the Playground is answered after the bot restarts", async () => {
  const dev = await startDev();
  const page = await openPlayground(dev);

  const approve = page.getByRole("button", { name: "Approve", exact: true });
  const request = async (what: string) => {
    await page.locator("[data-lexical-editor=true]").fill(`approve ${what}`);
    await page.keyboard.press("Enter");
    await approve.waitFor();
  };
  await request("deploy 7");

  await dev.printed(/Press r to restart the bot alone/);
  dev.press("r");
  await dev.printed(/Restarting the bot.*listening port=/s);
  edit(dev.project, "src/bot.tsx", (text) => `${text}// Saved again.\n`);
  await dev.printed(/bot\.tsx changed.*listening port=/s);

  await page.getByPlaceholder("Optional").fill("Checks are green");
  await approve.click();
  await page.locator("span", { hasText: /^Approved: deploy 7$/ }).waitFor();
  await approve.waitFor({ state: "detached" });
  expect(await page.getByText(/chose “Approve”/).count()).toBe(1);
  expect(await page.getByText("Checks are green").count()).toBe(1);

  await request("deploy 8");
  if (process.env.UPDATE_SCREENSHOTS) await page.screenshot({ path: join(repository, "docs/images/playground.png") });

  await dev.pressCtrlC();
  rmSync(join(dev.project, ".env"));
  const next = await runDev(dev.project, dev.ports, { PORT: dev.ports.bot, PLAYGROUND_PORT: dev.ports.playground });
  await next.printed(/deploy 8.* is still open, but the Playground forgot/);
  await page.goto(linkIn(next.output()));
  await approve.click();
  await page.getByText("You chose “Approve”").waitFor();

  write(dev.project, ".env", "RETENTION_DAYS=soon");
  await next.printed(/\.env changed.*RETENTION_DAYS.*The bot stopped\. Fix the cause/s);
  write(dev.project, ".env", "RETENTION_DAYS=7");
  await next.printed(/The bot stopped.*listening port=/s);
  expect(dev.output() + next.output()).not.toMatch(/dead instance|deploy 7/);
});

test("a card that goes to someone's own chat is explained, and its link answers it as that person", async () => {
  const dev = await startDev();
  const source = `bot.onCommand("ask", ({ thread }) => thread.to(megan).start(approval, { what: "leave", approvers: [megan] }));`;
  edit(dev.project, "src/bot.tsx", (text) => `${text}const megan = { id: "user-id-1", name: "Megan" };\n${source}`);
  await dev.printed(/bot\.tsx changed.*listening port=/s);
  const page = await openPlayground(dev);

  await page.locator("[data-lexical-editor=true]").fill("ask");
  await page.keyboard.press("Enter");

  await dev.printed(/went to a personal chat with Megan, which the Playground does not show\. Answer it as Megan/);
  await page.goto(linkIn(dev.output()));
  await page.getByRole("button", { name: "Approve", exact: true }).click();
  await page.getByText("Megan chose “Approve”").waitFor();
});

test("a manager, a group and an address are found in the Playground, and answer in the tab", async () => {
  const dev = await startDev();
  const approvers = `[{ managerOf: { email: "AlexW@example.com" } }, { group: "any" }]`;
  edit(dev.project, "src/flows/approval.tsx", (text) =>
    text.replace(/^ +approvers: approvers.*$/m, `approvers: ${approvers}, askIn: "each",`),
  );
  await dev.printed(/approval\.tsx changed.*listening port=/s);
  const page = await openPlayground(dev);

  await page.locator("[data-lexical-editor=true]").fill("approve leave");
  await page.keyboard.press("Enter");

  await dev.printed(/Megan Bowen, Adele Vance and Isaiah Langer.*Answer it as Isaiah/);
  await page.goto(linkIn(dev.output()));
  await page.getByRole("button", { name: "Approve", exact: true }).click();
  await page
    .getByText(/Isaiah Langer chose “Approve”/)
    .first()
    .waitFor();
});

test("the Playground is closed to other addresses and web pages, and Ctrl-C leaves nothing running", async () => {
  const { ports, pressCtrlC, output } = await startDev();
  const statusWith = async (headers) => {
    const [response] = await once(
      get({ host: "127.0.0.1", port: ports.playground, headers, agent: false }),
      "response",
    );
    return response.resume().statusCode;
  };

  // A server on all interfaces answers on these other loopback addresses too.
  for (const host of ["127.0.0.2", "::1"]) expect(await isOpen(host, ports.playground)).toBe(false);
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({ origin: "https://example.com" })).toBe(403);
  expect(await statusWith({ host: `example.com:${ports.playground}` })).toBe(403);

  await pressCtrlC();
  expect([await isOpen("127.0.0.1", ports.bot), await isOpen("127.0.0.1", ports.playground)]).toEqual([false, false]);
  expect(output()).not.toMatch(/stopped\.|Error/);
});

test.each(["PORT", "PLAYGROUND_PORT"])("a busy %s stops dev with its name", async (setting) => {
  const port = await freePort();
  const occupant = createServer().listen(port, "127.0.0.1");
  onTestFinished(() => void occupant.close());
  await once(occupant, "listening");
  const env = { PORT: String(await freePort()), PLAYGROUND_PORT: String(await freePort()), [setting]: String(port) };

  expect(run(linkDependencies(generateProject()), ["npm", "run", "dev"], env)).toEqual({
    status: 1,
    output: expect.stringContaining(`Port ${port} is in use. Stop what is using it, or set ${setting} in .env`),
  });
});
