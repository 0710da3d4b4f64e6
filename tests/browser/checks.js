// What the tests assert about a page, and a page of its own for each test.

import axe from "axe-core";
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { launch, open } from "./browser.js";
import { Store } from "./store.js";
import { THEMES } from "./tour.js";

export const shows = (within, text) => within.filter({ hasText: text }).first().waitFor();
export const lacks = (within, text) =>
  within.filter({ hasText: text }).first().waitFor({ state: "detached" });

/** The serious faults that axe finds in what is on screen, in each theme. */
export async function accessibilityFaults({ page, settle }) {
  await settle();
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const faults = [];
  for (const colorScheme of THEMES) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    faults.push(...serious.map(({ id, nodes }) => `${colorScheme}: ${id} at ${nodes[0].html}`));
  }
  return faults;
}

/** Starts one browser for a file of tests. Returns a function that opens a new, empty store for the test `t`. */
export function freshPages() {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());

  return async (t) => {
    const store = new Store();
    const app = await open(browser, store).catch((error) => {
      store.remove();
      throw error;
    });
    const { page } = app;
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    t.after(async () => {
      await page.close();
      store.remove();
      assert.deepEqual(errors, []);
    });
    const dialog = page.getByRole("dialog");
    return {
      ...app,
      dialog,
      detail: page.getByRole("article"),
      toast: page.getByRole("status"),
      submit: (verb) => dialog.getByRole("button", { name: verb, exact: true }).click(),
      assertAccessible: async () => assert.deepEqual(await accessibilityFaults(app), []),
    };
  };
}
