// The rules on the Memory screen. Each test has a store of its own.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freshPages, shows } from "./checks.js";

const fresh = freshPages();

/** Opens Constraints for all workspaces, on a new store with the workspaces api and shop. */
async function withWorkspaces(t, prepare = () => {}) {
  const app = await fresh(t);
  const [api, shop] = ["api", "shop"].map((name) => app.store.directory(name));
  for (const cwd of [api, shop]) app.store.call("store_fact", { entity: "a", key: "b", value: "c" }, { cwd });
  prepare({ store: app.store, api, shop });
  await app.go("Memory");
  await app.button("Constraints").click();
  const rulesIn = (cwd) => app.store.call("get_constraints", {}, { cwd }).constraints;
  const textsIn = (cwd) => rulesIn(cwd).map(({ assertion }) => assertion);
  return { ...app, api, shop, rulesIn, textsIn };
}

test("a rule added from All workspaces goes only where the person says", async (t) => {
  const { page, button, dialog, submit, list, api, shop, textsIn } = await withWorkspaces(t);
  const place = page.getByLabel("Applies to");
  await button("Add a constraint").click();
  await page.getByLabel("In plain words").fill("Never force-push");
  await submit("Add");
  assert(await place.evaluate((select) => select.validity.valueMissing));
  await place.selectOption({ label: "shop" });
  await submit("Add");
  await shows(list("In force in shop"), "Never force-push");
  await dialog.waitFor({ state: "detached" });

  await button("Add a constraint").click();
  await page.getByLabel("In plain words").fill("Never delete files");
  await place.selectOption("global");
  await submit("Add");
  await shows(list("In force in every workspace"), "Never delete files");
  assert.deepEqual(textsIn(api), ["Never delete files"]);
  assert.deepEqual(textsIn(shop).sort(), ["Never delete files", "Never force-push"]);
});

test("a command that is tried gets the hook's answer, and is not counted against a rule", async (t) => {
  const rule = { assertion: "Never delete files", severity: "critical" };
  const { page, api, rulesIn } = await withWorkspaces(t, ({ store, api: cwd }) => {
    store.call("declare_constraint", rule, { cwd });
    store.call("punch_in", { resource: "notes.md" }, { as: "codex", cwd });
  });
  const verdict = page.getByLabel("Verdict");
  const answers = {
    "rm a": /Blocked.*Never delete files/,
    "git status": /^Passes$/,
    "baton agent add x": /Blocked.*belongs to the person/,
    "echo x > notes.md": /Warns.*codex has leased/,
  };
  for (const [command, answer] of Object.entries(answers)) {
    await page.getByLabel("Try a command").fill(command);
    await shows(verdict, answer);
  }
  await page.getByLabel("Try a command").fill("rm a");
  await page.getByLabel("As if run in").selectOption({ label: "shop" });
  await shows(verdict, /^Passes$/);
  assert.equal(rulesIn(api)[0].fired, undefined);
});

test("suggested and starter rules are offered until they are added", async (t) => {
  const { list, page, api, shop, rulesIn, assertAccessible } = await withWorkspaces(t, ({ shop }) =>
    writeFileSync(join(shop, "AGENTS.md"), "# Shop\n\n- Never run `npm publish`.\n"),
  );
  const suggested = list("Suggested by the instruction files of shop");
  await shows(suggested, /npm publish.*AGENTS\.md:3/);
  await assertAccessible();
  await suggested.getByRole("button", { name: "Add" }).click();
  await shows(list("In force in shop"), /npm publish.*Critical/);
  await suggested.waitFor({ state: "detached" });

  await page.getByRole("button", { name: "Add all" }).click();
  await list("Starter rules, for every workspace").waitFor({ state: "detached" });
  assert.deepEqual([rulesIn(api).length, rulesIn(shop).length], [5, 6]);
});
