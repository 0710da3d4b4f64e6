// Writes light.png and dark.png: the real window, over a store that was filled through MCP.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkpoint, project, stopDaemon } from "./baton.mjs";
import { eventually } from "./eventually.mjs";
import { openWindow } from "./window.mjs";

const THEMES = { light: "Adwaita", dark: "Adwaita:dark" };
const PAINTED = `const frame = () => new Promise(requestAnimationFrame);
  return document.fonts.ready.then(frame).then(frame).then(frame)`;
const folder = process.argv[2];

async function fillStore() {
  const ledger = project("ledger-api");
  await checkpoint("codex", ledger, { objective: "Upgrade to Postgres 17", final: true });
  const rounding = { objective: "Fix rounding in multi-currency refunds" };
  const begun = await checkpoint("claude", ledger, { ...rounding, next_action: "Reproduce with JPY" });
  const after = { ...rounding, work_id: begun.work_id, supersedes: begun.checkpoint_id };
  await checkpoint("claude", ledger, { ...after, next_action: "Round once, on the total" });
  await checkpoint("gemini", ledger, { ...after, next_action: "Store amounts in minor units" });

  const storefront = project("storefront", "passkeys");
  await checkpoint("opencode", storefront, {
    objective: "Serve product images as AVIF",
    status: "blocked",
    next_action: "Get a purge token for the staging CDN",
  });
  await checkpoint("gemini", storefront, {
    objective: "Drop the legacy cart tables",
    status: "awaiting_approval",
    next_action: "Run the migration on staging",
  });

  const objective = "Let customers sign in with a passkey";
  const { work_id } = await checkpoint("claude", storefront, {
    objective,
    summary: "Read the session code and planned the two WebAuthn ceremonies.",
  });
  await checkpoint("claude", storefront, {
    work_id,
    objective,
    summary: "Registration works end to end. Stopping before the sign-in flow.",
  });
  await checkpoint("codex", storefront, {
    work_id,
    objective,
    summary: "Picked up from claude. Sign-in works in Chrome and Firefox; Safari rejects a reused challenge.",
    pending_work: ["Expire each challenge after its first use", "Add a recovery path for lost devices"],
    open_questions: ["Should staff accounts require a hardware key?"],
    constraints: ["Password sign-in must keep working"],
    decisions: [
      { decision: "Keep challenges in the session store", rationale: "It already expires entries." },
    ],
    completed_work: ["Registration and its tests", "Sign-in endpoint and form"],
    test_status: "41 passed, 1 failed",
  });
}

try {
  await fillStore();
  mkdirSync(folder, { recursive: true });
  for (const [name, theme] of Object.entries(THEMES)) {
    const window = await openWindow({ GTK_THEME: theme });
    try {
      await eventually(async () =>
        assert.equal((await window.texts("[aria-label=Checkpoints] > li")).length, 3),
      );
      await window.evaluate(PAINTED);
      writeFileSync(join(folder, `${name}.png`), await window.screenshot());
    } finally {
      await window.quit();
    }
  }
} finally {
  stopDaemon();
}
