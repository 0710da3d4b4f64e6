// The tray and its notifications. Each test carries on from the one before.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { call, callAs, checkpoint, connect, daemonPid, DESKTOP, project, stopDaemon } from "./baton.mjs";
import { eventually, PATIENCE_MS } from "./eventually.mjs";
import { serveNotifications } from "./notifications.mjs";
import { busctl, clickTray, isTicked, trayIcon, trayLabels, trays } from "./tray.mjs";
import { openWindow } from "./window.mjs";

const FIXED = ["Open Baton", "Start at login", "Quit (no agent is connected)"];
const shop = project("shop");
const lists = (...labels) => eventually(() => assert.deepEqual(trayLabels(), [...labels, ...FIXED]));

describe("the tray", () => {
  let window, notifications, calm;
  before(async () => {
    notifications = await serveNotifications();
    window = await openWindow();
  });
  after(() => Promise.all([window?.quit().finally(stopDaemon), notifications?.stop()]));

  const isAt = async (route) => assert.equal(await window.evaluate("return location.hash"), `#${route}`);
  // A click is lost if the menu is replaced just after it was read.
  const leads = (label, route) =>
    eventually(() => {
      clickTray(label);
      return isAt(route);
    });
  const notified = (count) =>
    eventually(() => {
      assert.equal(notifications.shown().length, count);
      return notifications.shown().at(-1);
    });

  test("starts a daemon, and is calm over an empty store", async () => {
    await lists("No active work", "Nothing to review");
    calm = trayIcon();
  });

  test("lists unfinished work, and goes to the one that is chosen", async () => {
    const blocked = await checkpoint("codex", shop, { objective: "Search & sort", status: "blocked" });
    const working = await checkpoint("claude", shop, { objective: "Add login" });
    await checkpoint("codex", shop, { objective: "Fix the build", final: true });
    await lists(
      "shop: Search & sort (codex, blocked)",
      "shop: Add login (claude, working)",
      "Nothing to review",
    );
    await leads("Search & sort", `/work/${blocked.work_id}`);
    await leads("Add login", `/work/${working.work_id}`);

    for (const { work_id } of [blocked, working])
      await checkpoint("codex", shop, { work_id, objective: "Done", final: true });
    await lists("No active work", "Nothing to review");
  });

  test("tells of an approval request once, as text, and leads to it", async () => {
    const request = { action_summary: `Deploy <a href="x">now</a> & restart` };
    const { review_id } = await callAs("claude", shop, "approval_request", request);
    assert.deepEqual(await notified(1), [
      "claude asks for approval in shop",
      `Deploy &lt;a href="x"&gt;now&lt;/a&gt; &amp; restart`,
    ]);
    await lists("No active work", "Review (1)");
    assert.notEqual(trayIcon(), calm);

    await window.evaluate("location.hash = '/settings'");
    notifications.click();
    await eventually(() => isAt(`/review/${review_id}`));

    call("review_resolve", { review_id, action: "reject" });
    await lists("No active work", "Nothing to review");
    assert.equal(trayIcon(), calm);
    call("review_undo", { review_id });
    await lists("No active work", "Review (1)");
    call("review_resolve", { review_id, action: "reject" });
    await lists("No active work", "Nothing to review");
    await notified(1);
  });

  test("tells of a workspace each time that it becomes BLOCKED", async () => {
    const clerk = project("clerk");
    const rules = join(clerk, "RULES.md");
    writeFileSync(join(clerk, "AGENTS.md"), "## Load order\n\n1. RULES.md\n");
    writeFileSync(rules, "Count twice.\n");
    const { workspace_id } = call("workspace_add", { folder: clerk }).workspaces.find(
      ({ name }) => name === "clerk",
    );

    for (const count of [2, 3]) {
      rmSync(rules);
      const [title, body] = await notified(count);
      assert.equal(title, "clerk is BLOCKED");
      assert.match(body, /RULES\.md/);
      await eventually(() => assert.ok(trayLabels().includes("clerk is BLOCKED")));
      assert.notEqual(trayIcon(), calm);
      await leads("BLOCKED", `/workspaces/${workspace_id}`);

      writeFileSync(rules, "Count twice.\n");
      await lists("No active work", "Nothing to review");
    }
  });

  test("says in Quit which agents are connected", async (t) => {
    const says = (label) => eventually(() => assert.equal(trayLabels().at(-1), label));
    const agents = [await connect("claude", shop), await connect("codex", shop)];
    const leave = () => Promise.all(agents.map((agent) => agent.close()));
    t.after(leave);
    await agents[0].call("list_work", {});
    await says("Quit (claude stays connected)");
    await agents[1].call("list_work", {});
    await says("Quit (2 agents stay connected)");
    await leave();
    await says("Quit (no agent is connected)");
  });

  test("says what waits to be synced, and leads to Devices", async () => {
    const says = (label) => eventually(() => assert.ok(trayLabels().includes(label), trayLabels().join()));
    call("sync_configure", { background: false });
    call("sync_init", { remote: join(homedir(), "stick") });
    await says("Sync: nothing to send");
    call("store_fact", { entity: "api", key: "port", value: "8080", workspace: "global" });
    await says("Sync: 1 to send");
    await leads("Sync: 1 to send", "/devices");
    call("sync_leave");
    await lists("No active work", "Nothing to review");
  });

  test("turns Start at login on and off, and says when it cannot", async () => {
    const entry = join(homedir(), ".config/autostart/Baton.desktop");
    clickTray("Start at login");
    const command = `Exec=${DESKTOP} --hidden --home "${join(homedir(), ".baton")}"`;
    await eventually(() => assert(readFileSync(entry, "utf8").includes(command)));
    await eventually(() => assert(isTicked("Start at login")));
    clickTray("Start at login");
    await eventually(() => assert(!existsSync(entry) && !isTicked("Start at login")));

    rmSync(dirname(entry), { recursive: true });
    writeFileSync(dirname(entry), "a file where the folder should be");
    clickTray("Start at login");
    assert.equal((await notified(4))[0], "Start at login was not changed");
    await eventually(() => assert(!isTicked("Start at login")));
  });

  test("restarts a daemon that was killed", async () => {
    const pid = daemonPid();
    process.kill(pid, "SIGKILL");
    await eventually(() => assert.notEqual(daemonPid(), pid));
    await lists("No active work", "Nothing to review");
  });
});

describe("the application", () => {
  after(stopDaemon);
  const hasWindow = () => spawnSync("xdotool", ["search", "--onlyvisible", "--name", "^Baton$"]).status === 0;

  test("starts hidden, runs once, and quits from the tray without stopping the daemon", async (t) => {
    await eventually(() => assert.deepEqual(trays(), []));
    const app = spawn(DESKTOP, ["--hidden"], { stdio: "ignore" });
    t.after(() => app.kill());
    const exited = once(app, "exit");
    await lists("No active work", "Nothing to review");
    assert(!hasWindow());

    assert.equal(spawnSync(DESKTOP, { timeout: PATIENCE_MS }).status, 0);
    await eventually(() => assert(hasWindow()));
    assert.equal(trays().length, 1);

    const pid = daemonPid();
    clickTray("Quit");
    assert.deepEqual(await exited, [0, null]);
    assert.equal(daemonPid(), pid);
  });

  test("opens its window where there can be no tray, even when asked to hide", async (t) => {
    const env = { ...process.env, DBUS_SESSION_BUS_ADDRESS: `unix:path=${homedir()}/no-bus` };
    const app = spawn(DESKTOP, ["--hidden"], { env, stdio: "ignore" });
    t.after(() => app.kill());
    await eventually(() => assert(hasWindow()));
    assert.deepEqual(trays(), []);
  });

  test("opens its window and starts a daemon on a desktop with no panel to show its icon", async (t) => {
    await eventually(() => assert(!hasWindow()));
    stopDaemon();
    assert.doesNotMatch(busctl("list", "--acquired"), /StatusNotifierWatcher/);
    const app = spawn(DESKTOP, { stdio: "ignore" });
    const exited = once(app, "exit");
    t.after(() => (app.kill(), exited));
    await eventually(() => assert(hasWindow() && daemonPid()));
    assert.equal(app.exitCode, null);
  });

  test("says so when there is no display", () => {
    const { status, stderr } = spawnSync(DESKTOP, { env: { HOME: homedir() }, encoding: "utf8" });
    assert.equal(status, 1);
    assert.match(stderr, /no display.*baton serve/);
  });
});
