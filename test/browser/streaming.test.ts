import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { startModel } from "../support/model.ts";
import { removeTempFolders, repository } from "../support/project.ts";
import { openPlayground, startDev } from "./dev.ts";

afterAll(removeTempFolders);

test("an answer grows in the Playground with no broken markup, and its tool waits for a click", async () => {
  let goOn = () => {};
  const seen = new Promise((resolve) => (goOn = resolve));
  const restart = { call: "restart-service", with: { service: "checkout", environment: "production" } };
  const model = await startModel(
    ["Checkout has been slow since noon, so I suggest **a res", () => seen, "tart** in production.", restart],
    ["Checkout is running again."],
  );
  onTestFinished(model.close);
  const page = await openPlayground(await startDev(model.env));

  // The list of chats repeats the latest message, outside any paragraph.
  const said = (hasText) => page.locator("p", { hasText });

  await page.locator("[data-lexical-editor=true]").fill("What should we do about checkout?");
  await page.keyboard.press("Enter");
  await said(/slow since noon, so I suggest\s*$/).waitFor();
  expect(await said("a res").count()).toBe(0);
  goOn();

  const approve = page.getByRole("button", { name: "Approve", exact: true });
  await approve.waitFor();
  await page.locator("strong", { hasText: "a restart" }).waitFor();
  await said(/in production\.$/).waitFor();
  expect(await said("slow since noon").count()).toBe(1);
  if (process.env.UPDATE_SCREENSHOTS) await page.screenshot({ path: join(repository, "docs/images/agent.png") });

  await approve.click();
  await said("Checkout is running again.").waitFor();
});
