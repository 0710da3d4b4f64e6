// What Artefacts, Workspaces and Settings say of a record is true of it.

import assert from "node:assert/strict";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freshPages, shows } from "./checks.js";

const fresh = freshPages();

const LINES = 5000;

/** Opens a log of numbered lines, of which the first, the last and one between hold a byte that is not UTF-8. */
async function showingLog(t) {
  const app = await fresh(t);
  const line = (number) => `step ${number} ${[1, 2600, LINES].includes(number) ? "caf\xe9" : "ok"}\n`;
  const file = join(app.store.folder, "build.log");
  writeFileSync(file, Array.from({ length: LINES }, (_, index) => line(index + 1)).join(""), "latin1");
  app.store.baton(["artefact", "put", file]);
  await app.go("Artefacts");
  return app;
}

/** Scrolls the viewer to one edge, again and again, until the line with `text` is there. */
const scrollUntil = (page, edge, text) =>
  page.waitForFunction(
    ([edge, text]) => {
      const lines = globalThis.document.querySelector("[aria-label=Contents]");
      lines.parentElement.scrollTop = edge === "start" ? 0 : lines.scrollHeight;
      return lines.textContent.includes(text);
    },
    [edge, text],
  );

test("a log with bytes that are not UTF-8 is shown whole", async (t) => {
  const { page, list, assertAccessible } = await showingLog(t);
  await shows(list("Contents"), "step 1 caf\ufffd");
  await assertAccessible();
  await scrollUntil(page, "end", `step ${LINES} caf\ufffd`);
  assert.equal(
    await list("Contents").locator("[data-number]").last().getAttribute("data-number"),
    `${LINES}`,
  );
});

test("End pages backwards to the first line, and keeps the lines in view as it does", async (t) => {
  const { page, list, button, settle } = await showingLog(t);
  await button("End").click();
  await shows(list("Contents"), `step ${LINES} caf\ufffd`);
  const height = await list("Contents").evaluate((lines) => lines.scrollHeight);
  await list("Contents").locator("..").press("Shift");
  await list("Contents").evaluate((lines) => (lines.parentElement.scrollTop = 0));
  await page.waitForFunction(
    (before) => globalThis.document.querySelector("[aria-label=Contents]").scrollHeight > before + 1000,
    height,
  );
  await settle();
  await shows(list("Contents"), "step 4501 ok");

  await scrollUntil(page, "start", "step 1 caf\ufffd");
  await scrollUntil(page, "end", `step ${LINES} caf\ufffd`);
  assert.equal(await list("Contents").locator("li").last().getAttribute("data-index"), `${LINES - 1}`);
});

test("a parked file is listed and saved under its name, and a binary one has no preview", async (t) => {
  const { page, store, list, detail, button, choose } = await showingLog(t);
  await shows(list("Artefacts"), "build.log");
  await shows(detail, "text/plain");
  const [download] = await Promise.all([page.waitForEvent("download"), button("Save as…").click()]);
  assert.equal(download.suggestedFilename(), "build.log");

  store.baton(["artefact", "put", "--origin", "crash"], { input: "\x7fELF\0\0\0" });
  await choose("Artefacts", "crash");
  await shows(detail, "No preview");
});

test("a folder that is added with a trailing slash, or through a link, is opened", async (t) => {
  const { store, go, button, dialog, submit, detail } = await fresh(t);
  store.call("workspace_add", { folder: store.directory("first") });
  symlinkSync(store.directory("linked"), join(store.folder, "shortcut"));
  await go("Workspaces");
  const typed = { slashed: `${store.directory("slashed")}/`, linked: join(store.folder, "shortcut") };
  for (const [name, path] of Object.entries(typed)) {
    await button("Add a folder").click();
    await dialog.getByRole("textbox").fill(path);
    await submit("Add");
    await shows(detail.getByRole("heading"), name);
  }
});

test("an agent's card says where its keys reach", async (t) => {
  const { store, go, button, list, page, assertAccessible } = await fresh(t);
  store.call(
    "store_fact",
    { entity: "api", key: "port", value: "80" },
    { as: "claude", cwd: store.directory("shop") },
  );
  store.call("agent_key_add", { name: "claude" });
  await go("Settings");
  await button("Agents and keys").click();
  await shows(list("Agents"), "any workspace it starts in · 1 key, for no workspace");
  await list("Agents").getByRole("button", { name: "claude" }).click();
  await page.getByRole("checkbox", { name: "shop" }).click();
  await shows(list("Agents"), "1 key, for shop");
  await assertAccessible();
});
