// What only the real window can show: the screens under WebKit, through Tauri's commands and dialogs.
// Each test carries on from the one before.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { callAs, checkpoint, connect, daemonPid, project, stopDaemon } from "./baton.mjs";
import { answerDialog } from "./dialog.mjs";
import { eventually } from "./eventually.mjs";
import { clickTray } from "./tray.mjs";
import { openWindow } from "./window.mjs";

const ROWS = "ul[aria-label=Work] > li";
const CHECKPOINTS = "ul[aria-label=Timeline] > li";
const TITLE = "article h2";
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
  const go = (route) => window.evaluate("location.hash = arguments[0]", route);
  const press = (label) => window.click(`//button[contains(., '${label}')]`);

  test("starts a daemon, and welcomes over an empty store", () => shows("main", /Welcome to Baton/));

  test("shows checkpoints as they are written", async () => {
    await go("/work");
    first = await checkpoint("claude", shop, { objective: "Add login", pending_work: ["Test expiry"] });
    await shows(ROWS, /Add login.*Test expiry.*claude/s);
    await checkpoint("codex", shop, {
      work_id: first.work_id,
      objective: "Add login",
      next_action: "Ship it",
    });
    await shows(ROWS, /Ship it.*codex/s);
    await shows(CHECKPOINTS, /codex.*Head/s, /claude(?!.*Head)/s);
  });

  test("copies the brief to the system's clipboard", async () => {
    await press("Brief");
    await press("Copy");
    const clipboard = () => execFileSync("xclip", ["-out", "-selection", "clipboard"], { stdio: "pipe" });
    await eventually(() => assert.match(String(clipboard()), /Next step: Ship it/));
  });

  test("keeps HTML in a checkpoint as text", async () => {
    const html = `<img id=stored src=x onerror="document.title='ran'"><a id=stored href="javascript:0">x</a>`;
    const { work_id } = await checkpoint("claude", shop, { objective: html, summary: html });
    await go(`/work/${work_id}`);
    await shows(TITLE, /^<img id=stored/);
    await shows("dl[aria-label=Checkpoint]", /<a id=stored/);
    await shows("#stored");
    assert.notEqual(await window.evaluate("return document.title"), "ran");
  });

  test("is refused every Tauri command that it has no need of", async () => {
    const refusal = "return window.__TAURI_INTERNALS__.invoke(arguments[0]).then(() => 'allowed', String)";
    for (const command of ["dialog|open", "dialog|save", "notification|notify", "autostart|enable"])
      assert.match(await window.evaluate(refusal, `plugin:${command}`), /not allowed/);
  });

  test("approves a request that an MCP client is waiting on", async (t) => {
    const claude = await connect("claude", shop);
    t.after(claude.close);
    const request = { action_summary: "Publish the package", payload: { command: "npm publish" } };
    const { request_id } = await claude.call("approval_request", request);
    const answer = claude.call("approval_status", { request_id, wait_seconds: 50 });

    // A click is lost if the menu is replaced just after it was read.
    await eventually(async () => {
      clickTray("Review (1)");
      assert.match(await window.evaluate("return location.hash"), /^#\/review/);
    });
    await shows("ul[aria-label=Sides] > li", /npm publish/);
    await press("Approve");
    assert.equal((await answer).status, "approved");
  });

  test("shows an image, and saves it through the native dialog", async () => {
    const image = readFileSync(new URL("../../assets/icons/icon.png", import.meta.url));
    const parked = { content_bytes_base64: image.toString("base64"), mime_type: "image/png" };
    await go(`/artefacts/${(await callAs("claude", shop, "artefact_put", parked)).artefact_id}`);
    const width = "return document.querySelector('article img').naturalWidth";
    await eventually(async () => assert.equal(await window.evaluate(width), 256));

    const file = join(homedir(), "saved.png");
    await press("Save as");
    await answerDialog("Save the artefact", file);
    await eventually(() => assert.deepEqual(readFileSync(file), image));
  });

  test("adds a workspace through the native folder picker", async () => {
    const blog = join(homedir(), "blog");
    mkdirSync(blog);
    await go("/workspaces");
    await press("Add a folder");
    await answerDialog("Add a workspace", blog);
    await shows(TITLE, /^blog$/, /No instruction files/);
  });

  test("shows a banner while the daemon cannot start, then recovers by itself", async () => {
    await go(`/work/${first.work_id}`);
    await shows(TITLE, /^Add login$/);
    const home = join(homedir(), ".baton");
    const pid = daemonPid();
    renameSync(home, `${home}.aside`);
    writeFileSync(home, "a file where the data folder should be");
    process.kill(pid, "SIGKILL");
    await shows(BANNER, /Reconnecting.*Could not create/);
    await shows(TITLE, /^Add login$/);

    rmSync(home);
    renameSync(`${home}.aside`, home);
    await shows(BANNER);
    await checkpoint("claude", shop, { work_id: first.work_id, objective: "Carry on" });
    await shows(TITLE, /^Carry on$/);
  });
});
