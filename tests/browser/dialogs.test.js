// Dialogs and actions: each acts once, and loses nothing that was typed or shown only once.

import assert from "node:assert/strict";
import { test } from "node:test";
import { freshPages, shows } from "./checks.js";

const fresh = freshPages();

async function editingFact(t) {
  const app = await fresh(t);
  const cwd = app.store.directory("shop");
  const state = (value) =>
    app.store.call("store_fact", { entity: "api", key: "port", value }, { as: "claude", cwd }).fact_id;
  const id = state("8080");
  await app.go("Memory");
  await app.button("Edit").click();
  const field = app.dialog.getByRole("textbox", { name: "Value" });
  await field.fill("8443, behind the proxy");
  const values = () =>
    app.store.call("query_facts", { entity: "api" }, { cwd }).rows.map(({ value }) => value);
  return { ...app, id, state, field, values };
}

async function addingAgent(t, folders = []) {
  const app = await fresh(t);
  for (const name of folders)
    app.store.call(
      "store_fact",
      { entity: "api", key: "port", value: "80" },
      { cwd: app.store.directory(name) },
    );
  await app.go("Settings");
  await app.button("Agents and keys").click();
  await app.button("Add an agent").click();
  await app.dialog.getByLabel("Name").fill("nightly");
  return app;
}

test("a form submitted twice, and a button clicked twice, each act once", async (t) => {
  const { store, dialog, submit, button, list, settle, assertAccessible } = await addingAgent(t);
  const keys = () => store.call("agent_list").agents[0].keys.length;
  await dialog.locator("form").evaluate((form) => [form.requestSubmit(), form.requestSubmit()]);
  await shows(dialog, "A key for nightly");
  await assertAccessible();
  await submit("Done");
  assert.equal(keys(), 1);

  await list("Agents").getByRole("button", { name: "nightly" }).click();
  await button("New key").evaluate((key) => [key.click(), key.click()]);
  await submit("Done");
  await settle();
  assert.equal(keys(), 2);
});

test("a new key is shown even if its screen was left while it was being made", async (t) => {
  const { page, dialog, submit, go } = await addingAgent(t);
  const held = new Promise((hold) => void page.route("**/agent_add", hold));
  await submit("Make its key");
  const request = await held;
  await submit("Cancel");
  await go("Memory");
  await request.continue();
  await shows(dialog, "A key for nightly");
});

test("a new agent is granted only the workspace that is chosen, among two of one name", async (t) => {
  const { store, dialog, submit } = await addingAgent(t, ["home/shop", "office/shop"]);
  const folder = store.directory("office/shop");
  const choice = dialog.getByLabel("Workspace");
  await shows(choice, folder);
  assert(await choice.evaluate((select) => select.validity.valueMissing));
  const chosen = await choice.selectOption({ label: `shop (${folder})` });
  await submit("Make its key");
  await shows(dialog, "A key for nightly");
  assert.deepEqual(store.call("agent_list").agents[0].workspaces, chosen);
});

test("shortcuts and Back leave a dialog and its text alone", async (t) => {
  const { page, field, submit, list, values, settle } = await editingFact(t);
  const address = page.url();
  for (const key of ["1", "2", "7", "k"]) await page.keyboard.press(`Control+${key}`);
  await page.evaluate(
    "new Promise((done) => { addEventListener('popstate', () => done()); history.back() })",
  );
  await settle();
  assert.equal(page.url(), address);
  assert.equal(await field.inputValue(), "8443, behind the proxy");
  await submit("Save");
  await shows(list("History"), "8443");
  assert.deepEqual(values(), ["8443, behind the proxy"]);

  await page.keyboard.press("Control+2");
  await page.waitForURL((url) => !url.hash.startsWith("#/memory"));
});

test("an edit outlasts an agent's change to the fact, and shows that change", async (t) => {
  const { dialog, field, state, submit, list, values, assertAccessible } = await editingFact(t);
  state("9090");
  state("9091");
  await shows(dialog.getByRole("alert"), /claude changed it.*9091/);
  assert.equal(await field.inputValue(), "8443, behind the proxy");
  await assertAccessible();
  await submit("Save");
  await shows(list("History"), /8443.*9091/);
  assert.deepEqual(values(), ["8443, behind the proxy"]);
});

test("text is offered for copying if its dialog's record disappears, but not after Cancel", async (t) => {
  const { page, store, id, dialog, field, submit, button, go, settle, assertAccessible } =
    await editingFact(t);
  await submit("Cancel");
  await go("Review");
  await go("Memory");
  await button("Edit").click();
  await field.fill("first line\n  second line");
  store.call("erase", { id });
  await shows(dialog, "closed before your text was saved");
  assert.equal(await dialog.locator("code").innerText(), "first line\n  second line");
  await assertAccessible();
  await submit("Done");
  await settle();
  assert.equal(await page.getByRole("dialog").count(), 0);
});

test("erasing a fact names those that hold the same text, and erases the ones that are ticked", async (t) => {
  const { page, store, go, choose, button, dialog, submit, toast, assertAccessible } = await fresh(t);
  const value = "The staging vault opens with xylophonic marmalade";
  for (const key of ["vault", "safe", "strongroom"]) store.call("store_fact", { entity: "api", key, value });
  await go("Memory");
  await choose("Facts", "api · vault");
  await button("More actions").click();
  await page.getByRole("menuitem", { name: "Erase" }).click();
  await shows(dialog, "api · strongroom");
  await dialog.getByRole("checkbox", { name: "api · safe" }).check();
  await assertAccessible();
  await submit("Erase");
  await shows(toast, "Erased the fact, and 1 similar fact");
  const { items } = store.call("memory_browse", { kind: "fact" });
  assert.deepEqual(
    items.map(({ title }) => title),
    ["api · strongroom"],
  );
});
