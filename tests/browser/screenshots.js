// Photographs every screen in both themes and at 1280 and 640 px, and writes the README's picture.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { launch, open } from "./browser.js";
import { NOW_TOUR, playMorning } from "./now-scene.js";
import { Store } from "./store.js";
import { EMPTY_TOUR, NARROW, THEMES, TOUR, WIDE } from "./tour.js";
import { playRefunds, TIMELINE_TOUR } from "./work-scene.js";

const [folder] = process.argv.slice(2);
const README_PICTURE = fileURLToPath(new URL("../../docs/images/window.png", import.meta.url));

const browser = await launch();
const [demo, empty, busy] = [Store.demo(), new Store(), new Store()];
try {
  for (const store of [demo, empty])
    [".claude", ".codex", ".gemini"].forEach((name) => store.directory(name));
  playMorning(busy);
  await photograph(busy, NOW_TOUR, ["Now"]);
  playRefunds(busy);
  await photograph(busy, TIMELINE_TOUR);
  await photograph(demo, TOUR, ["Work", "Review", "Artefacts", "Memory", "Workspaces"]);
  await photograph(empty, EMPTY_TOUR);

  const app = await open(browser, demo, { viewport: WIDE, deviceScaleFactor: 2 });
  await TOUR.work(app);
  await app.settle();
  await app.page.screenshot({ path: README_PICTURE });
} finally {
  await browser.close();
  [demo, empty, busy].forEach((store) => store.remove());
}

async function photograph(store, tour, lists = []) {
  const app = await open(browser, store);
  for (const [name, reach] of Object.entries(tour)) {
    await app.page.setViewportSize(WIDE);
    await reach(app);
    await app.page.mouse.move(0, 0);
    await shoot(app, name, WIDE);
    await shoot(app, name, NARROW);
  }
  // In a narrow window, a screen's list is shown apart from its items.
  await app.page.keyboard.press("Escape");
  for (const screen of lists) {
    await app.go(screen);
    await shoot(app, `${screen.toLowerCase()}-list`, NARROW);
  }
  await app.page.close();
}

async function shoot({ page, settle }, name, size) {
  await settle();
  await page.setViewportSize(size);
  await settle();
  for (const colorScheme of THEMES) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(folder, `${name}-${size.width}-${colorScheme}.png`) });
  }
}
