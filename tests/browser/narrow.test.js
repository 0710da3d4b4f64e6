// The window at half a laptop's width, as it is beside an editor.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launch, open } from "./browser.js";
import { accessibilityFaults, shows } from "./checks.js";
import { Store } from "./store.js";
import { NARROW, TOUR, WIDE } from "./tour.js";

let browser, store;
before(async () => {
  browser = await launch();
  store = Store.demo();
});
after(async () => {
  await browser.close();
  store.remove();
});

/** Runs in the page. Names each control that is cut off at the side, and a detail pane that is too thin to read. */
function layoutFaults() {
  const { document } = globalThis;
  const edge = document.documentElement.clientWidth;
  const isCut = (element) => {
    const { left, right } = element.getBoundingClientRect();
    const frame = element.closest("article, main, [role=dialog]")?.getBoundingClientRect();
    return left < Math.max(0, frame?.left ?? 0) - 1 || right > Math.min(edge, frame?.right ?? edge) + 1;
  };
  const controls = [...document.querySelectorAll("a, button, input, select, textarea, h1, h2, time")];
  const cut = controls.filter((one) => one.checkVisibility({ visibilityProperty: true }) && isCut(one));
  const thin = [...document.querySelectorAll("article")].filter((one) => one.clientWidth < 0.8 * edge);
  return [
    ...cut.map((one) => `cut off: ${one.outerHTML.slice(0, 200)}`),
    ...thin.map(() => "the detail is thin"),
  ];
}

test("no screen has a control cut off, or its detail squeezed", async (t) => {
  const app = await open(browser, store);
  t.after(() => app.page.close());
  const faults = [];
  for (const [name, reach] of Object.entries(TOUR)) {
    await app.page.setViewportSize(WIDE);
    await reach(app);
    await app.settle();
    await app.page.setViewportSize(NARROW);
    await app.settle();
    faults.push(...(await app.page.evaluate(layoutFaults)).map((fault) => `${name}: ${fault}`));
  }
  assert.deepEqual(faults, []);
});

test("a list and its item take turns, and both are accessible", async (t) => {
  const app = await open(browser, store, { viewport: NARROW });
  t.after(() => app.page.close());
  await app.go("Workspaces");
  assert.deepEqual(await app.page.locator("[aria-current=page]").allTextContents(), ["Workspaces"]);
  await app.go("Work");
  await shows(app.list("Work"), "Fix rounding");
  assert.deepEqual(await accessibilityFaults(app), []);
  assert.equal(await app.page.getByRole("article").count(), 0);

  await app.choose("Work", "Fix rounding");
  await app.list("Work").waitFor({ state: "hidden" });
  assert.deepEqual(await accessibilityFaults(app), []);
  await app.page.getByRole("link", { name: "Back to the list" }).click();
  await app.choose("Work", "Upgrade to Postgres 17");
});
