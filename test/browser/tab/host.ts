import axe from "axe-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { tokenFor } from "#engine/tab/test-support.tsx";
import { launchChromium } from "../../support/chromium.ts";

export const DESKTOP = { width: 1180, height: 760 };
export const PHONE = { width: 360, height: 740 };
export const TAB = "https://bot.test/tab";

const browser = await launchChromium();
afterAll(() => browser.close());

/** Runs in the host page, and answers teams-js as a Teams client does. */
function actAsTeams(context) {
  const answers = {
    initialize: async () => ["content", "web", JSON.stringify({ apiVersion: 4, supports: {} }), "2.0.0"],
    getContext: async () => [context],
    "authentication.getAuthToken": () => window.signIn(),
    executeDeepLink: async () => [true],
  };
  window.received = [];
  addEventListener("message", async ({ source, origin, data }) => {
    window.received.push(data);
    const args = await answers[data.func]?.();
    if (args) source.postMessage({ id: data.id, uuidAsString: data.uuidAsString, args }, origin);
  });
}

/** Every address is answered here or refused, so nothing leaves the machine. `problems` gets script errors. */
export async function newPage(viewport = DESKTOP, options = {}) {
  const page = await browser.newPage({ viewport, locale: "en-GB", timezoneId: "UTC", ...options });
  page.setDefaultTimeout(20_000);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  await page.route(
    ({ hostname }) => hostname !== "127.0.0.1",
    (route) => problems.push(`requested ${route.request().url()}`) && route.abort(),
  );
  onTestFinished(async () => {
    await page.unrouteAll({ behavior: "ignoreErrors" });
    await page.close();
    expect(problems).toEqual([]);
  });
  return page;
}

/** The bot's real page, framed by a stand-in for Teams at a Teams address. */
export async function openInTeams(teams, person, settings = {}) {
  const { theme = "default", viewport, subEntityId, origin = "https://teams.microsoft.com", ...rest } = settings;
  const { timezoneId = "UTC", ...initial } = rest;
  const state = { signIn: async () => [true, await tokenFor(person)], apiGate: undefined, isDown: false, ...initial };
  const page = await newPage(viewport, { hasTouch: viewport === PHONE, timezoneId });
  await page.exposeFunction("signIn", () => state.signIn());
  await page.route("https://bot.test/**", async (route) => {
    const { pathname, search } = new URL(route.request().url());
    if (pathname !== "/tab") await state.apiGate;
    if (pathname !== "/tab" && state.isDown) return route.abort();
    await route.fetch({ url: teams.app.url + pathname + search }).then(
      (response) => route.fulfill({ response }),
      () => route.abort(),
    );
  });
  const body = `<script>(${actAsTeams})(${JSON.stringify({ theme, subEntityId, locale: settings.locale ?? "en-gb" })})</script>
    <iframe src="${TAB}" sandbox="allow-scripts allow-same-origin allow-forms allow-popups allow-downloads"
      style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>`;
  await page.route(`${origin}/`, (route) => route.fulfill({ contentType: "text/html", body }));
  await page.goto(origin);
  const changeTheme = (name) =>
    page.evaluate((theme) => frames[0].postMessage({ func: "themeChange", args: [theme] }, "*"), name);
  return { page, tab: page.frames()[1], state, changeTheme };
}

export const button = (tab, name) => tab.getByRole("button", { name });

/** A button that decides is disabled until it has stood still. A locator waits for that; `page.mouse` does not. */
export const untilSteady = (target) => expect.poll(() => target.isEnabled()).toBe(true);

/** Passes axe and has no sideways scroll. With SCREENSHOTS set to a folder, it also leaves a picture there. */
export async function expectUsable(frame, name) {
  await expect.poll(() => frame.locator("[aria-disabled=true]").count()).toBe(0);
  if (process.env.SCREENSHOTS) await frame.page().screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
  await frame.evaluate(axe.source);
  const found = await frame.evaluate(async () => ({
    violations: (await window.axe.run({ preload: false })).violations.map(
      ({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html.slice(0, 120)).join(" | ")}`,
    ),
    tooWide: [...document.querySelectorAll("html, .list, .request-pane")]
      .filter((pane) => pane.scrollWidth > pane.clientWidth)
      .map((pane) => pane.className || "page"),
  }));
  expect(found, name).toEqual({ violations: [], tooWide: [] });
}

export const expectFocusOn = (element) =>
  expect.poll(() => element.evaluate((node) => node.matches(":focus"))).toBe(true);

/** Checks a state as it shows. With SCREENSHOTS set, it does so in every theme and at both widths. */
export async function inEachLook({ page, tab, changeTheme }, name) {
  if (!process.env.SCREENSHOTS) return expectUsable(tab, name);
  const viewport = page.viewportSize();
  for (const [width, size] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
    await page.setViewportSize(size);
    for (const theme of ["dark", "contrast", "default"]) {
      await changeTheme(theme);
      await expectUsable(tab, `${name}-${theme}-${width}`);
    }
  }
  await page.setViewportSize(viewport);
}
