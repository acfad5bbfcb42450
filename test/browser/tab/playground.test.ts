import { expect, onTestFinished, test, vi } from "vitest";
import { approvalsTab } from "#engine/tab/index.ts";
import { startTeams } from "#kit/testing";
// The built file, because it makes Node preload the JavaScript beside it.
import { startPlayground } from "../../../engine/dist/cli/dev/playground.js";
import { bot } from "../../../templates/bot/src/bot.tsx";
import { launchChromium } from "../../support/chromium.ts";
import { freePort, tabPage } from "../../support/project.ts";
import { newPage } from "./host.ts";

test("someone mentioned in the Playground answers in the tab", async () => {
  const teams = await startTeams(bot, { extensions: [approvalsTab({ page: tabPage })] });
  const ports = { bot: Number(new URL(teams.app.url).port), playground: await freePort() };
  vi.stubEnv("TEAMSAPPTESTER_BROWSER", "none");
  onTestFinished(startPlayground(ports).stop);
  const address = `http://127.0.0.1:${ports.playground}`;
  await expect.poll(() => fetch(address).then(({ ok }) => ok), { timeout: 120_000 }).toBe(true);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const chat = await browser.newPage();
  await chat.goto(address);
  await chat.getByRole("button", { name: "Hide log panel" }).click();
  await chat.getByText("Group Chat", { exact: true }).click();
  const editor = chat.locator("[data-lexical-editor=true]");
  const mention = async (name) => {
    await editor.pressSequentially(" @", { delay: 50 });
    // The bot's name is also above its messages, so the menu must be open first.
    await chat.getByText("Adele Vance").waitFor();
    await chat.getByText(name, { exact: true }).last().click();
    await editor.getByText(name).waitFor();
  };
  await mention("Test Bot");
  await editor.pressSequentially(" approve deploy 7", { delay: 50 });
  await mention("Megan Bowen");
  await chat.keyboard.press("Enter");
  await chat.getByText("Open to Megan Bowen").waitFor();

  const tab = await newPage();
  await tab.goto(`${teams.app.url}/tab`);
  await tab.getByLabel("View as").selectOption({ label: "Megan Bowen" });
  await tab.getByRole("button", { name: "deploy 7" }).click();
  await tab.getByRole("button", { name: "Approve", exact: true }).click();

  await chat.getByText("Megan Bowen chose “Approve”").waitFor();
});
