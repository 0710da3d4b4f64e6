// Photographs every screen in both themes and at two sizes, and writes the README's picture.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { launch, open } from "./browser.js";
import { Store } from "./store.js";
import { EMPTY_TOUR, THEMES, TOUR } from "./tour.js";

const [folder] = process.argv.slice(2);
const README_PICTURE = fileURLToPath(new URL("../../docs/images/window.png", import.meta.url));
const SIZES = [
  { width: 900, height: 600 },
  { width: 1440, height: 900 },
];

const browser = await launch();
const [demo, empty] = [Store.demo(), new Store()];
try {
  for (const store of [demo, empty])
    [".claude", ".codex", ".gemini"].forEach((name) => store.directory(name));
  await photograph(demo, TOUR);
  await photograph(empty, EMPTY_TOUR);

  const app = await open(browser, demo, { viewport: { width: 1280, height: 800 }, deviceScaleFactor: 2 });
  await TOUR.work(app);
  await app.settle();
  await app.page.screenshot({ path: README_PICTURE });
} finally {
  await browser.close();
  [demo, empty].forEach((store) => store.remove());
}

async function photograph(store, tour) {
  const app = await open(browser, store);
  for (const [name, reach] of Object.entries(tour)) {
    await reach(app);
    await app.page.mouse.move(0, 0);
    for (const size of SIZES) {
      await app.page.setViewportSize(size);
      await app.settle();
      for (const colorScheme of THEMES) {
        await app.page.emulateMedia({ colorScheme });
        await app.page.screenshot({ path: join(folder, `${name}-${size.width}-${colorScheme}.png`) });
      }
    }
  }
  await app.page.close();
}
