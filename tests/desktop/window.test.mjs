// Each test carries on from the one before, in the same window.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { checkpoint, daemonPid, DESKTOP, project, stopDaemon } from "./baton.mjs";
import { eventually } from "./eventually.mjs";
import { clickTray, trayLabels, trays } from "./tray.mjs";
import { openWindow } from "./window.mjs";

const ROWS = "[aria-label=Work] li";
const CHECKPOINTS = "[aria-label=Checkpoints] > li";
const BANNER = "[role=alert]";
const shop = project("shop");

describe("the window", () => {
  let window, first;
  before(async () => (window = await openWindow()));
  after(() => window?.quit().finally(stopDaemon));

  /** Waits until the elements that match are, in order, those that `patterns` describe. */
  const shows = (selector, ...patterns) =>
    eventually(async () => {
      const texts = await window.texts(selector);
      assert.equal(texts.length, patterns.length, `${selector} shows ${JSON.stringify(texts)}`);
      patterns.forEach((pattern, index) => assert.match(texts[index], pattern));
    });
  const counts = (selector, count) => shows(selector, ...Array(count).fill(/./));

  test("starts a daemon, and says how to fill an empty store", async () => {
    await shows("main", /No work yet.*baton mcp --agent/s);
    await eventually(() => assert.deepEqual(trayLabels(), ["No active work", "Open Baton", "Quit"]));
  });

  test("shows a checkpoint that was written while it was open", async () => {
    first = await checkpoint("claude", shop, { objective: "Add login", pending_work: ["Test expiry"] });
    await shows("[aria-label=Work] h2", /^shop$/);
    await shows(ROWS, /Add login.*(just now|ago).*Test expiry.*claude · Working/s);
    await shows(CHECKPOINTS, /claude.*Head.*Next\s+Test expiry/s);
  });

  test("adds a second agent's checkpoint to the same work", async () => {
    await checkpoint("codex", shop, {
      work_id: first.work_id,
      objective: "Add login",
      next_action: "Ship it",
    });
    await shows(CHECKPOINTS, /codex.*Head.*Ship it/s, /^claude(?!.*Head).*Test expiry/s);
    await shows(ROWS, /Ship it.*codex · Working\s*$/s);
  });

  test("marks a fork and both of its heads", async () => {
    const stale = { work_id: first.work_id, supersedes: first.checkpoint_id };
    await checkpoint("gemini", shop, { ...stale, objective: "Add login", next_action: "Use passkeys" });
    await shows(ROWS, /Forked/);
    await shows(CHECKPOINTS, /gemini.*Head/s, /codex.*Head/s, /^claude(?!.*Head)/s);
  });

  test("keeps HTML in a checkpoint as text", async () => {
    const html = `<img id=stored src=x onerror="document.title='ran'"><a id=stored href="javascript:0">x</a>`;
    await checkpoint("claude", shop, {
      objective: html,
      summary: html,
      next_action: html,
      decisions: [html],
    });
    await window.click("//nav//a[contains(., 'onerror')]");
    await shows("h1", /^<img id=stored/);
    const [entry] = await window.texts(CHECKPOINTS);
    assert.equal(entry.split(html).length - 1, 3, entry);
    await shows("#stored");
    assert.equal(await window.evaluate("return document.title"), "Baton");
  });

  test("lists unfinished work in the tray, and goes to the one that is chosen", async () => {
    await checkpoint("codex", shop, { objective: "Search & sort", status: "blocked" });
    await checkpoint("codex", shop, { objective: "Fix the build", final: true });
    await counts(ROWS, 4);
    await eventually(() => {
      const [blocked, , ...rest] = trayLabels();
      assert.equal(blocked, "shop: Search & sort (codex, blocked)");
      assert.deepEqual(rest, ["shop: Add login (gemini, working)", "Open Baton", "Quit"]);
    });
    clickTray("Search & sort");
    await shows("h1", /^Search & sort$/);
  });

  test("pages a long list", async () => {
    const blog = project("blog");
    for (let post = 1; post <= 50; post++) await checkpoint("claude", blog, { objective: `Post ${post}` });
    await shows("[aria-label=Work] button", /Show older \(4\)/);
    await counts(ROWS, 50);
    await window.click("//nav//button");
    await counts(ROWS, 54);
    await shows("[aria-label=Work] h2", /^blog$/, /^shop$/);
  });

  test("shows a banner while the daemon cannot start, then recovers by itself", async () => {
    const home = join(homedir(), ".baton");
    const pid = daemonPid();
    renameSync(home, `${home}.aside`);
    writeFileSync(home, "a file where the data folder should be");
    process.kill(pid, "SIGKILL");
    await shows(BANNER, /Reconnecting.*Could not create/);
    await counts(ROWS, 54);

    rmSync(home);
    renameSync(`${home}.aside`, home);
    await shows(BANNER);
    await checkpoint("claude", shop, { objective: "Carry on" });
    await shows(`[aria-label=Work] section:first-child li:first-child`, /Carry on/);
  });
});

describe("the application", () => {
  after(stopDaemon);

  test("runs once, and quits from the tray", async (t) => {
    await eventually(() => assert.deepEqual(trays(), []));
    const app = spawn(DESKTOP, { stdio: "ignore" });
    t.after(() => app.kill());
    const exited = once(app, "exit");
    await eventually(() => assert.match(trayLabels()[0], /Search & sort/));

    assert.equal(spawnSync(DESKTOP, { timeout: 30_000 }).status, 0);
    assert.equal(trays().length, 1);

    clickTray("Quit");
    assert.deepEqual(await exited, [0, null]);
  });

  test("opens its window where there can be no tray", async (t) => {
    const window = await openWindow({ DBUS_SESSION_BUS_ADDRESS: `unix:path=${homedir()}/no-bus` });
    t.after(() => window.quit());
    await eventually(async () => assert.match((await window.texts(ROWS))[0], /Carry on/));
    assert.deepEqual(trays(), []);
  });

  test("says so when there is no display", () => {
    const { status, stderr } = spawnSync(DESKTOP, { env: { HOME: homedir() }, encoding: "utf8" });
    assert.equal(status, 1);
    assert.match(stderr, /no display.*baton serve/);
  });
});
