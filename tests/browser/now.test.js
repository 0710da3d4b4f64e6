// Now, on a page that is never reloaded. Each test carries on from the one before.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { launch, open } from "./browser.js";
import { Chat, installCodex, repository } from "./chat.js";
import { accessibilityFaults, shows } from "./checks.js";
import { NOW_TOUR, playMorning } from "./now-scene.js";
import { Store } from "./store.js";

const TASK = "Limit <b>login</b> attempts to five a minute; $(touch made) and `touch made`";
const OTHER_TASK = "Paint the footer blue on every page of the shop, and nothing else";
const PROJECT = "it's $(touch made) & <i>co";

describe("Now", () => {
  const store = new Store();
  let browser, app, page, folder, chat;
  before(async () => {
    store.baton(["setup", "claude", "codex", "--yes"]);
    folder = repository(store.machine, PROJECT, "login-limit");
    browser = await launch();
    app = await open(browser, store);
    page = app.page;
    await page.evaluate("window.isFirstLoad = true");
  });
  after(async () => {
    await browser?.close();
    store.remove();
  });

  const row = (text) => app.list("Conversations").getByRole("link").filter({ hasText: text });
  const detail = () => page.getByRole("article");
  const clipboard = () => page.evaluate("navigator.clipboard.readText()");

  test("is the home screen, and shows a conversation as it appears and works", async () => {
    await shows(page.getByRole("main"), "No conversations yet");
    chat = new Chat(store.machine, folder).isPrompted(TASK);
    await shows(row(TASK), /claude.*Working.*login-limit/);
    await shows(app.list("Conversations").getByRole("heading"), PROJECT);

    chat.edits("src/login.py").runs("pytest", 1).says("The sixth attempt is still let in.");
    await shows(row(TASK), /1 file.*Failed/);
    await shows(app.list("Trace"), /Edited src\/login\.py.*Ran pytest.*The sixth attempt/);
  });

  test("flags two that edit one file, until the client of one is killed", async (t) => {
    const other = new Chat(store.machine, folder);
    const client = await other.isPromptedInOwnProcess(OTHER_TASK);
    t.after(() => client.kill());
    other.edits("src/login.py");
    for (const task of [TASK, OTHER_TASK]) await shows(row(task), /Working.*Same file/);
    await shows(detail(), "has also edited src/login.py");

    client.kill("SIGKILL");
    await shows(row(OTHER_TASK), "Stopped");
    await shows(page.getByRole("status"), /^1 working$/);
  });

  test("reloads only what is shown of a busy conversation", async () => {
    await app.choose("Conversations", OTHER_TASK);
    const id = (await row(TASK).getAttribute("href")).split("/").at(-1);
    async function reloadsAfterEdit(files) {
      await app.settle();
      const calls = [];
      const note = (request) => calls.push([request.url().split("/ui/call/")[1], request.postDataJSON()]);
      page.on("request", note);
      chat.edits(`src/limit${files}.py`);
      await shows(row(TASK), `${files} files`);
      await app.settle();
      page.off("request", note);
      const reloads = calls.filter(([operation]) => operation && operation !== "wait_for_change");
      return [...new Set(reloads.map((call) => JSON.stringify(call)))].join();
    }

    // The daemon's own background writes rightly reload everything, so an edit that coincides with one is tried again.
    const own = JSON.stringify(["conversation_statuses", { conversation_ids: [id] }]);
    let reloads;
    for (let files = 2; files < 7 && reloads !== own; files++) reloads = await reloadsAfterEdit(files);
    assert.equal(reloads, own);
  });

  test("stops offering a client once another of its conversations hits a rate limit", async () => {
    await app.button("Continue in Claude Code").waitFor();
    chat.hitsRateLimit();
    await app.button("Continue in Codex").waitFor();
  });

  test("shows a rate limit that no hook reports, and the brief that a successor would get", async () => {
    await app.choose("Conversations", TASK);
    await shows(row(TASK), "Rate-limited");
    await shows(detail(), "claude hit its rate limit");

    await app.button("Brief for a successor").click();
    await shows(page.getByRole("document", { name: "Brief" }), /rate limit.*The sixth attempt/s);
    await app.button("Continue in…").click();
    await app.button("Copy brief").click();
    await page.getByText("Copied the brief").waitFor();
    assert.match(await clipboard(), /^Baton is handing you unfinished work.*The sixth attempt/s);
    assert.deepEqual(store.call("audit").events, []);
  });

  test("copies the command that continues it, and shows the successor", async () => {
    await app.button("Continue in Codex").click();
    await shows(detail(), "Paste this into a terminal");
    const { env } = store.machine;
    const bin = join(env.HOME, "bin");
    installCodex(store.machine, bin);
    spawn("sh", ["-c", await clipboard()], {
      stdio: "ignore",
      cwd: env.HOME,
      env: { ...env, PATH: `${bin}:${env.PATH}` },
    });

    await shows(row("Carrying on: Limit"), /codex.*Working/);
    await shows(row(TASK), "Continued in codex");
    await shows(detail(), "Continued in a conversation of codex");
    assert.equal(readFileSync(join(env.HOME, "codex.log"), "utf8"), folder);
    assert(![env.HOME, folder].some((place) => existsSync(join(place, "made"))));
    assert(await page.evaluate("window.isFirstLoad"));
  });

  test("is accessible in both themes", async () => {
    playMorning(store);
    for (const [name, reach] of Object.entries(NOW_TOUR)) {
      await reach(app);
      assert.deepEqual(await accessibilityFaults(app), [], name);
    }
  });
});
