// The palette, which uses the same search as agents do.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freshPages, shows } from "./checks.js";

const fresh = freshPages();

test("the palette finds work by what it left to do, and memory, in every workspace", async (t) => {
  const { store, page, detail, assertAccessible } = await fresh(t);
  const [shop, ledger] = ["shop", "ledger"].map((name) => ({ as: "claude", cwd: store.directory(name) }));
  const notes = { objective: "Tune the queue", pending_work: ["Measure the jitter"] };
  store.call("session_checkpoint", { session_id: "queue", token_budget: 500, ...notes }, shop);
  store.call("record_decision", { action: "Use full jitter", rationale: "Less herding" }, ledger);
  store.baton(["init", "--adopt"], { cwd: ledger.cwd });
  writeFileSync(join(ledger.cwd, "MEMORY.md"), "- The bank adds jitter on Mondays.\n");

  const options = page.getByRole("option");
  async function search() {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill("jitter");
  }
  await search();
  await shows(options, /Tune the queue.*work · shop.*Measure the jitter/);
  await shows(options, /on Mondays.*MEMORY\.md:1 · ledger/);
  await assertAccessible();
  await options.filter({ hasText: /Use full jitter.*decision · ledger/ }).click();
  await shows(detail, "Less herding");
  await search();
  await options.filter({ hasText: "Tune the queue" }).click();
  await shows(detail.getByRole("heading"), "Tune the queue");
});
