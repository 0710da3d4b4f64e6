// A conversation in the tray, in a notification and in the real window. Each test carries on from the one before.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Chat, installCodex, repository } from "../browser/chat.js";
import { BATON, stopDaemon } from "./baton.mjs";
import { eventually } from "./eventually.mjs";
import { serveNotifications } from "./notifications.mjs";
import { clickTray, trayIcon, trayLabels } from "./tray.mjs";
import { openWindow } from "./window.mjs";

const machine = { baton: BATON, env: { ...process.env } };
const bin = join(homedir(), "bin");
const log = join(homedir(), "codex.log");
const terminal = join(bin, "terminal");

describe("a conversation that hits its rate limit", () => {
  let window, notifications;
  before(async () => {
    execFileSync(BATON, ["setup", "claude", "codex", "--yes"], { cwd: homedir() });
    installCodex(machine, bin);
    // Like a real terminal, this runs the words after `-e` in a session of their own.
    writeFileSync(terminal, '#!/bin/sh\nshift\nexec setsid --wait "$@" 2> /dev/null', { mode: 0o755 });
    notifications = await serveNotifications();
    window = await openWindow({ TERMINAL: terminal, PATH: `${bin}:${process.env.PATH}` });
  });
  after(() => rmSync(log, { force: true }));
  after(() => Promise.all([window?.quit().finally(stopDaemon), notifications?.stop()]));

  const lists = (label) => eventually(() => assert(trayLabels().includes(label), trayLabels().join("\n")));
  const shows = (pattern) => eventually(async () => assert.match((await window.texts("main"))[0], pattern));

  /** Plays a conversation up to its rate limit, and gives its folder. */
  async function cutOff(project, task) {
    const folder = repository(machine, project);
    const chat = new Chat(machine, folder).isPrompted(task).edits("login.py");
    await lists(`${project}: ${task} (claude, working)`);
    await shows(new RegExp(`${task}\\s+claude\\s+Working`));
    chat.hitsRateLimit();
    await lists(`${project}: ${task} (claude, rate-limited)`);
    await shows(new RegExp(`${task}\\s+claude\\s+Rate-limited`));
    const told = [`claude hit its rate limit in ${project}`, task];
    await eventually(() => assert.deepEqual(notifications.shown().at(-1), told));
    return folder;
  }

  async function isContinued(folder, task) {
    await shows(new RegExp(`${task}\\s+claude\\s+Continued in codex`));
    await eventually(() => {
      const labels = trayLabels().join("\n");
      assert.match(labels, new RegExp(`Carrying on: ${task} \\(codex, working\\)`));
      assert.doesNotMatch(labels, /rate-limited/);
    });
    assert.equal(readFileSync(log, "utf8"), folder);
    rmSync(log);
  }

  test("is continued from the tray, whatever its folder is called", async () => {
    await lists("No active work");
    const calm = trayIcon();
    const folder = await cutOff(`it's $(touch made) "a"`, "Limit logins");
    assert.notEqual(trayIcon(), calm);
    clickTray("Continue in Codex");
    await isContinued(folder, "Limit logins");
    assert(![homedir(), folder, "."].some((place) => existsSync(join(place, "made"))));
    assert.equal(trayIcon(), calm);
  });

  test("is continued from its notification", async () => {
    notifications.clear();
    const folder = await cutOff("shop", "Retry uploads");
    notifications.press();
    await isContinued(folder, "Retry uploads");
  });

  test("is continued from the window, to which the tray leads", async () => {
    const folder = await cutOff("blog", "Add a feed");
    clickTray("Show in Baton");
    await eventually(async () => assert.deepEqual(await window.texts("article h2"), ["Add a feed"]));
    await window.click("//button[contains(., 'Continue in Codex')]");
    await isContinued(folder, "Add a feed");
    assert.equal(notifications.shown().length, 3);
  });
});
