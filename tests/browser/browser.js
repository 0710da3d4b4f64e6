// Chromium, showing a store as `baton ui` serves it.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launch() {
  const places = process.env.PATH.split(delimiter);
  const candidates = ["chromium", "chromium-browser"].flatMap((name) =>
    places.map((place) => join(place, name)),
  );
  const executablePath = candidates.find(existsSync);
  assert(executablePath, "There is no `chromium` on PATH. tests/run installs it.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export async function open(browser, store, options = {}) {
  const page = await browser.newPage({
    viewport: { width: 1280, height: 800 },
    reducedMotion: "reduce",
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  // Only ends a hang.
  page.setDefaultTimeout(120_000);
  // The page's long poll never ends, so only other calls count as being under way.
  const underWay = new Set();
  page.on("request", (request) => request.url().endsWith("/wait_for_change") || underWay.add(request));
  page.on("requestfinished", (request) => underWay.delete(request));
  page.on("requestfailed", (request) => underWay.delete(request));
  await page.goto(store.baton(["ui", "--no-open"]).url);
  await page.getByRole("navigation", { name: "Screens" }).waitFor();

  const list = (name) => page.getByRole("list", { name, exact: true });
  return {
    store,
    page,
    list,
    button: (name) => page.getByRole("button", { name, exact: true }),
    /** Goes to a screen by the sidebar. */
    go: (screen) => page.getByRole("navigation").getByTitle(screen, { exact: true }).click(),
    /** Chooses a list's item, and waits until it is shown. */
    async choose(name, text) {
      await list(name).getByRole("link").filter({ hasText: text }).first().click();
      await page.locator("article h2", { hasText: text }).waitFor();
    },
    /** Waits until nothing has been read for a moment. */
    async settle() {
      for (let quiet = 0; quiet < 3; quiet = underWay.size > 0 ? 0 : quiet + 1) await page.waitForTimeout(80);
    },
  };
}
