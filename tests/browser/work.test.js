// The Work screen. Each test has a store of its own.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freshPages, lacks, shows } from "./checks.js";
import { playRefunds, REFUNDS, TIMELINE_TOUR } from "./work-scene.js";

const fresh = freshPages();
const OBJECTIVE = "Add login";

/** Opens a new store in which Claude has saved one checkpoint, with that work item on screen. */
async function withWork(t, notes = {}, prepare = () => {}) {
  const app = await fresh(t);
  const cwd = app.store.directory("shop");
  const claude = { as: "claude", cwd };
  const checkpoint = (more) =>
    app.store.call("session_checkpoint", { session_id: "login", token_budget: 2000, ...more }, claude);
  prepare(cwd);
  const { work_id } = checkpoint({ objective: OBJECTIVE, next_action: "Use cookies", ...notes });
  await app.go("Work");
  await app.choose("Work", OBJECTIVE);
  const work = () => app.store.call("get_work", { work_id }).work;
  return { ...app, cwd, claude, checkpoint, work_id, work };
}

test("a timeline shows a conversation and a snapshot, whose Restore brings wiped changes back", async (t) => {
  const app = await fresh(t);
  const { store, page, list, detail, assertAccessible } = app;
  const { cwd, git } = playRefunds(store);
  await TIMELINE_TOUR["work-conversation"](app);
  await shows(list("Timeline"), /Conversation with claude.*Rate-limited/);
  await shows(list("Trace"), /Edited refunds\.js.*Ran npm test/);
  await assertAccessible();

  git("reset", "--hard");
  git("clean", "-f");
  await TIMELINE_TOUR["work-snapshot"](app);
  await shows(list("Files"), /TODO.*Deleted.*-Retry refunds.*flow\.png.*Added.*binary file/);
  await shows(list("Diff of refunds.js"), /- +return bank\.refund.*\+ +for \(let attempt.*<b>late<\/b>/);
  await TIMELINE_TOUR["work-restore"](app);
  await shows(detail, "Paste this into a terminal");
  await assertAccessible();
  const line = await page.evaluate("navigator.clipboard.readText()");
  execFileSync("sh", ["-c", line], { cwd: store.folder, env: store.machine.env });
  assert.equal(readFileSync(join(cwd, "refunds.js"), "utf8"), REFUNDS);
});

test("Finish says that a new checkpoint has landed, and then finishes the work without a fork", async (t) => {
  const { page, button, dialog, submit, list, checkpoint, work, assertAccessible } = await withWork(t);
  await button("More actions").click();
  await page.getByRole("menuitem", { name: "Finish" }).click();
  await dialog.waitFor();
  checkpoint({ next_action: "Test expiry" });
  await shows(dialog, /A new checkpoint landed.*Test expiry/);
  assert(await button("Finish").isDisabled());
  await assertAccessible();

  await button("I have read it").click();
  await submit("Finish");
  await shows(list("Timeline"), "Finished the work");
  assert.deepEqual([work().status, work().forked], ["done", false]);
});

test("a corrected step keeps its text when a new checkpoint lands, and does not fork the work", async (t) => {
  const { page, button, dialog, submit, list, checkpoint, work } = await withWork(t);
  await button("Correct the next step").click();
  await page.getByRole("textbox").fill("Use passkeys");
  checkpoint({ next_action: "Test expiry" });
  await shows(dialog, /A new checkpoint landed.*Test expiry/);
  await button("I have read it").click();
  await submit("Save");
  await shows(list("Timeline"), "Use passkeys");
  assert.deepEqual([work().next_step, work().forked], ["Use passkeys", false]);
});

test("evidence and the brief follow edits to a cited file, with no reload", async (t) => {
  const done = { completed_work: [{ text: "The form", evidence: ["file:form.js"] }] };
  const write = (cwd, text = "one") => writeFileSync(join(cwd, "form.js"), text);
  const { page, detail, button, settle, cwd } = await withWork(t, done, write);
  await shows(detail, "form.jsfound");
  await settle();
  write(cwd, "another");
  await shows(detail, "form.jschanged since");

  await button("Brief").click();
  await shows(page.getByLabel("Brief"), "changed since");
  write(cwd);
  await lacks(page.getByLabel("Brief"), "changed since");
});

test("numbers keep their digits in a session's state, a checkpoint, its changes and an artefact", async (t) => {
  const numbers = ["9007199254740993", "0.12345678901234567891", "-123456789012345678901234567890"];
  const json = `{"id": ${numbers[0]}, "more": [${numbers[1]}, {"debt": ${numbers[2]}}], "reversed": "\u202e"}`;
  const { store, page, list, button, go, choose, claude } = await withWork(t);
  const send = (operation, input) => store.baton(["call", operation, input], claude);
  send("session_checkpoint", `{"session_id": "login", "token_budget": 900, "metadata": ${json}}`);
  send("save_session", `{"session_id": "ledger", "state": ${json}}`);
  store.call("artefact_put", { text: json, mime_type: "application/json", tool_origin: "totals" }, claude);

  for (const number of numbers) await shows(page.getByLabel("Checkpoint", { exact: true }), number);
  await button("Changes").click();
  for (const number of numbers) await shows(page.getByLabel("Changes"), number);
  await button("Saved sessions").click();
  await choose("Saved sessions", "ledger");
  await shows(list("State"), new RegExp(`^id ${numbers[0]}more.*0 ${numbers[1]}`));
  await page.getByLabel("Search the state").fill("678901234567890");
  await shows(list("State"), `debt ${numbers[2]}`);
  await go("Artefacts");
  await shows(list("Contents"), `id ${numbers[0]}`);
});

test("Changes names the parts of a decision, a claim and any other object", async (t) => {
  const { page, button } = await withWork(t, {
    decisions: [{ decision: "use x", rationale: "fast", decided_by: "claude", cost: 3 }],
    completed_work: ["The form", { text: "The route", evidence: ["file:a.js"] }],
    test_status: { passed: 12, failed: 1 },
  });
  await button("Changes").click();
  const added = page.locator("ins");
  await shows(added, /Decision: use x\s+Rationale: fast\s+Decided by: claude\s+Details: \{"cost":3\}/);
  await shows(added, /Text: The route\s+Evidence: .*file:a\.js/);
  await shows(added, /^The form$/);
  await shows(added, /passed: 12\s+failed: 1/);
});

test("work is handed to a connected client that has not called yet", async (t) => {
  const { store, page, button, submit, list, cwd, work_id } = await withWork(t);
  store.baton(["setup", "codex", "--yes"]);
  await button("Hand off").click();
  await page.getByRole("combobox").selectOption("codex");
  await submit("Hand off");
  await shows(list("Timeline"), "Handoff from you to codex");
  const [{ handoff_id }] = store.call("work_handoffs", { work_id }).handoffs;
  assert.match(store.call("resume", {}, { as: "codex", cwd }).brief, new RegExp(handoff_id));
});

test("a timeline counts its older checkpoints, and any of them can be compared with", async (t) => {
  const { page, button, detail, list, checkpoint } = await withWork(t);
  for (let step = 2; step <= 33; step++) checkpoint({ summary: `Step ${step}.`, next_action: "Go on" });
  await shows(detail, /33 checkpoints.*3 more/);
  await button("Changes").click();
  const first = page.getByRole("option", { name: /^#1 / });
  await page.getByLabel("Compare with").selectOption(await first.getAttribute("value"));
  await shows(page.locator("del"), "Use cookies");

  await button("Show older (3 more)").click();
  await shows(list("Timeline"), "Step 2.");
  await lacks(detail, "Show older");
});

test("a standing constraint and a decision are retired", async (t) => {
  const { store, button, submit, list, checkpoint, work_id, assertAccessible } = await withWork(t, {
    constraints: ["Keep the API", "Keep the API docs current"],
    decisions: [{ decision: "Use SQLite", rationale: "no new service" }],
  });
  checkpoint({ next_action: "Test expiry" });
  await button("Standing").click();
  await shows(list("Standing"), /Keep the API.*Constraint by claude/);
  await assertAccessible();
  for (const text of ["Keep the APIConstraint", "Use SQLite"]) {
    await list("Standing").getByRole("listitem").filter({ hasText: text }).getByRole("button").click();
    await submit("Retire");
    await list("Standing").filter({ hasNotText: text }).waitFor();
  }
  await shows(list("Timeline"), "Retired a constraint or a decision");
  const { brief } = store.call("resume", { work_id });
  assert.deepEqual(brief.match(/Keep the API.*|SQLite|Test expiry/g).sort(), [
    "Keep the API docs current",
    "Test expiry",
  ]);
});

test("the log is read by day and by workspace, and copied as `baton log` prints it", async (t) => {
  const { store, page, button, detail, cwd } = await withWork(t, { completed_work: ["The *form*"] });
  const ledger = { as: "codex", cwd: store.directory("ledger") };
  store.call("session_checkpoint", { session_id: "vat", token_budget: 500, objective: "Round VAT" }, ledger);
  await button("Log").click();
  await shows(detail, /Round VAT.*codex.*ledger.*Add login.*Reported doneThe \*form\*.*LeftUse cookies/);
  await page.getByLabel("Workspace", { exact: true }).selectOption({ label: "shop" });
  await lacks(detail, "Round VAT");

  await button("Copy as Markdown").click();
  await button("Copied").waitFor();
  const copied = await page.evaluate("navigator.clipboard.readText()");
  const time_zone = await page.evaluate("Intl.DateTimeFormat().resolvedOptions().timeZone");
  assert.match(copied, /^## \w+day .*\n\n- \*\*claude\*\*: Add login.*\n.*The \\\*form\\\*/);
  assert.equal(copied, store.call("list_activity", { markdown: true, time_zone }, { cwd }).markdown);
  await detail.getByRole("link", { name: OBJECTIVE }).click();
  await shows(detail.getByRole("heading"), OBJECTIVE);
});
