// One browser, on one store at a time. Within a store, each test carries on from the one before.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { launch, open } from "./browser.js";
import { accessibilityFaults, lacks, shows } from "./checks.js";
import { Store } from "./store.js";
import { EMPTY_TOUR, TOUR } from "./tour.js";

let browser, store, app, page;
/** Script errors, refusals by the content security policy, dialogs, and requests to anywhere else. */
let incidents = [];

async function begin(newStore) {
  store = newStore;
  app = await open(browser, store);
  page = app.page;
  const { origin } = new URL(page.url());
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("dialog", (dialog) => incidents.push(dialog.message()));
  page.on(
    "console",
    (message) => /Content.Security.Policy/.test(message.text()) && incidents.push(message.text()),
  );
  page.on("request", (request) => request.url().startsWith(origin) || incidents.push(request.url()));
}

async function end() {
  await page?.close();
  store.remove();
}

const detail = () => page.getByRole("article");
const submit = (verb) => page.getByRole("dialog").getByRole("button", { name: verb, exact: true }).click();
const closed = () => page.getByRole("dialog").waitFor({ state: "detached" });

async function fromMenu(name) {
  await app.button("More actions").click();
  await page.getByRole("menuitem", { name }).click();
}

async function assertAccessible(tour) {
  const faults = [];
  for (const [name, reach] of Object.entries(tour)) {
    await reach(app);
    faults.push(...(await accessibilityFaults(app)).map((fault) => `${name}, ${fault}`));
  }
  assert.deepEqual(faults, []);
}

before(async () => (browser = await launch()));
after(() => browser.close());

async function checkIncidents() {
  // A dialog that a failed test left open would fail all the later ones.
  await page.keyboard.press("Escape");
  const seen = incidents;
  incidents = [];
  assert.deepEqual(seen, []);
}

describe("a new store", () => {
  before(() => {
    const fresh = new Store();
    fresh.directory(".codex");
    return begin(fresh);
  });
  afterEach(checkIncidents);
  after(end);

  test("has accessible empty screens", () => assertAccessible(EMPTY_TOUR));

  test("the welcome connects the installed agents, and Settings disconnects one", async () => {
    const config = join(store.folder, ".codex/config.toml");
    await app.button("Connect all").click();
    await shows(page.getByRole("main"), "No work yet");
    assert.match(readFileSync(config, "utf8"), /baton/);

    await app.go("Settings");
    const codex = app.list("Clients").getByRole("listitem").filter({ hasText: "Codex" });
    await codex.getByRole("button", { name: "Disconnect" }).click();
    await shows(codex, "not connected");
    assert(!existsSync(config) || !readFileSync(config, "utf8").includes("baton"));
  });

  test("a checkpoint appears while the page is open", async () => {
    await app.go("Work");
    const notes = {
      session_id: "login",
      token_budget: 500,
      objective: "Add login",
      next_action: "Test expiry",
    };
    store.call("session_checkpoint", notes, { as: "claude", cwd: store.directory("shop") });
    await shows(app.list("Work"), /shop.*Add login.*Test expiry.*claude.*Working/);
    assert.match(await app.list("Work").locator("time").getAttribute("title"), /\d{4}.*\d:\d\d:\d\d/);
  });

  test("hostile text stays text", async () => {
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" class="stored" onload="alert(1)"><script>alert(2)</script></svg>`;
    // The image is on this machine, but of another origin.
    const image = page.url().replace("127.0.0.1", "localhost").split("#")[0];
    const hostile = `<img class=stored src=x onerror=alert(3)><a class=stored href="javascript:alert(4)">a</a> [b](javascript:alert(5)) ![c](${image}) ${svg}`;
    const as = { as: "claude", cwd: store.directory("shop") };
    const notes = {
      objective: hostile,
      summary: hostile,
      decisions: [hostile],
      references: [{ [hostile]: hostile }],
    };
    store.call("session_checkpoint", { session_id: "hostile", token_budget: 2000, ...notes }, as);
    store.call("artefact_put", { text: hostile, mime_type: "text/html", tool_origin: "page" }, as);
    store.call("artefact_put", { text: svg, mime_type: "image/svg+xml", tool_origin: "drawing" }, as);
    store.call("artefact_put", { text: `${svg} `, mime_type: "image/png", tool_origin: "disguise" }, as);
    const isInert = async (within, text) => {
      await shows(within, text);
      assert.equal(
        await page.locator("main :is(.stored, script, img, iframe, a:not([href^='#/']))").count(),
        0,
      );
    };

    await app.choose("Work", "onerror");
    await isInert(page.getByLabel("Checkpoint", { exact: true }), hostile);
    await app.button("Changes").click();
    await isInert(page.getByLabel("Changes"), hostile);
    await app.button("Brief").click();
    await isInert(page.getByLabel("Brief"), "onerror=alert(3)");
    await app.go("Artefacts");
    await app.choose("Artefacts", "page");
    await isInert(app.list("Contents"), hostile);
    await app.choose("Artefacts", "drawing");
    await isInert(app.list("Contents"), svg);
    await app.choose("Artefacts", "disguise");
    await isInert(detail(), "Could not read the image");
  });

  test("a 100 MB log is previewed from either end, and searched", async () => {
    const line =
      "worker 7 took a job from the queue, and finished it in the usual time, with nothing at all to report\n";
    const input = `the first line\n${line.repeat(1_000_000)}the last line\n`;
    store.baton(["artefact", "put", "--origin", "soak test", "--mime-type", "text/plain"], { input });
    await app.choose("Artefacts", "soak test");
    await shows(detail(), /101 MB.*the first line/);
    await app.button("End").click();
    await shows(app.list("Contents"), "the last line");
    assert((await page.locator("li").count()) < 200);
    await page.getByRole("searchbox").fill("last line");
    await shows(detail(), "1 matching line");
  });

  test("a second device is paired, synced with and removed", async (t) => {
    const [laptop, remote] = [new Store(), store.directory("stick")];
    t.after(() => laptop.remove());
    await app.go("Devices");
    await app.button("Start syncing…").click();
    await page.getByLabel("A folder's whole path").fill(remote);
    await submit("Start");
    const invite = await page.getByRole("dialog").locator("code").first().textContent();
    await submit("Done");
    laptop.call("sync_join", { remote, invite });
    laptop.call("store_fact", { entity: "laptop", key: "battery", value: "Lasts a day" });
    laptop.call("sync");

    await app.button("Sync now").click();
    await shows(detail(), "2 paired devices");
    await app.button("Remove…").click();
    await submit("Remove");
    await shows(app.list("Devices"), "Removed");
    await app.go("Memory");
    await shows(app.list("Facts"), "Lasts a day");
  });

  test("a folder is added and adopted", async () => {
    const folder = store.directory("notes");
    writeFileSync(join(folder, "CLAUDE.md"), "Keep each note short.\n");
    await app.go("Workspaces");
    await app.button("Add a folder").click();
    await page.getByRole("textbox").fill("notes");
    await submit("Add");
    await shows(page.getByRole("alert"), "not an absolute path");
    await page.getByRole("textbox").fill(folder);
    await submit("Add");
    await shows(detail().getByRole("heading"), "notes");
    await app.button("Adopt…").click();
    await submit("Create the files");
    await shows(app.list("Hierarchy"), "AGENTS.md");
    assert.equal(await app.list("Stages").getByRole("listitem").count(), 9);
    assert.match(readFileSync(join(folder, "AGENTS.md"), "utf8"), /Keep each note short/);
  });
});

describe("the demo store", () => {
  before(() => begin(Store.demo()));
  afterEach(checkIncidents);
  after(end);

  test("axe finds no serious fault on any screen, in either theme", () => assertAccessible(TOUR));

  test("Work shows a history, its evidence, its changes and its brief", async () => {
    await TOUR.work(app);
    await shows(app.list("Timeline"), /codex.*Head.*Handoff from claude to codex.*Registration works/);
    await shows(detail(), /repository has moved on.*register\.tsfound.*changed since.*not found/);
    await app.button("Changes").click();
    await page.getByLabel("Compare with").selectOption({ index: 2 });
    await shows(page.locator("del"), "Build registration");

    await app.button("Brief").click();
    const brief = page.getByLabel("Brief");
    await shows(brief, "hardware key");
    await page.getByRole("slider").fill("50");
    await lacks(brief, "hardware key");
    await app.button("Copy").click();
    await app.button("Copied").waitFor();
    assert.equal(await page.evaluate("navigator.clipboard.readText()"), await brief.textContent());
  });

  test("work is corrected, handed off, finished and archived", async () => {
    const work_id = page.url().split("/").at(-1);
    await app.button("Correct the next step").click();
    await page.getByRole("textbox").fill("Ask support about lost devices");
    await submit("Save");
    await shows(app.list("Timeline"), /you.*Ask support/);
    assert.match(store.call("resume", { work_id }).brief, /Ask support about lost devices/);

    await app.button("Hand off").click();
    await page.getByRole("combobox").selectOption("gemini");
    await submit("Hand off");
    await shows(app.list("Timeline"), /Handoff from you to gemini.*Waiting/);
    await fromMenu("Finish");
    await submit("Finish");
    await shows(app.list("Timeline"), "Finished the work");
    await fromMenu("Archive");
    await lacks(app.list("Work"), "passkey");
    await app.button("Archived").click();
    await shows(app.list("Work"), /passkey.*Done/);
  });

  test("a saved session's state is searched, and its earlier version read", async () => {
    await app.button("Saved sessions").click();
    await shows(app.list("Saved sessions"), "Archived");
    await app
      .list("Saved sessions")
      .getByRole("link", { name: /passkeys.*claude/ })
      .click();
    await page.getByLabel("Search the state").fill("register");
    await shows(app.list("State"), /^ceremonies.*register done$/);
    await page.getByLabel("Version").selectOption({ index: 1 });
    await shows(app.list("State"), "register started");
  });

  test("Review is worked from the keyboard, with undo", async () => {
    const queue = app.list("Review items");
    const press = async (key, said) => {
      await page.keyboard.press(key);
      await shows(page.getByRole("status"), said);
    };
    await app.go("Review");
    await shows(app.list("Sides"), "DROP TABLE");
    const request_id = store.call("review_list").items[0].about_id;
    await press("a", "Approved");
    assert.equal(store.call("approval_status", { request_id }).status, "approved");
    await press("u", "Open again");
    await app.button("Reject").waitFor();
    await press("r", "Rejected");
    assert.equal(store.call("approval_status", { request_id }).status, "rejected");

    await shows(app.list("Sides"), "Found by the scan");
    await app.button("Dismiss").click({ trial: true });
    await press("d", "Dismissed");
    await shows(app.list("Sides"), "minor units");
    await page.keyboard.press("j");
    await shows(app.list("Sides"), /claude.*30 days.*gemini.*45 days|gemini.*45 days.*claude.*30 days/);
    await app.button("Dismiss").click({ trial: true });
    await press("2", "Kept");
    await lacks(queue, "refunds window");
    await press("u", "Open again");
    await shows(app.list("Sides"), "45 days");
    // The sides are shown for a settled item too, and the key works only once it has been read again.
    await detail().locator("button[aria-keyshortcuts='m' i]").waitFor();
    await page.keyboard.press("m");
    await page.getByRole("textbox").fill("30 days, or 45 for members");
    await press("Control+Enter", "Merged");
    const { items } = store.call("memory_browse", { kind: "fact", query: "refunds window" });
    assert.equal(items[0].text, "30 days, or 45 for members");
  });

  test("an approval that has been used cannot be undone", async () => {
    const cwd = store.call("workspace_list").workspaces.find(({ name }) => name === "storefront").folders[0];
    const command = "git push --force origin main";
    store.call(
      "approval_request",
      { action_summary: "Rewrite main", payload: { command } },
      { as: "claude", cwd },
    );
    await app.choose("Review items", command);
    await app.button("Approve").click();
    await shows(page.getByRole("status"), "Approved");
    assert.equal(
      store.call("check_constraints", { action_description: command }, { as: "claude", cwd }).verdict,
      "pass",
    );
    await page.keyboard.press("u");
    await shows(page.getByRole("status"), "has been used");
    await app.button("Close").click();
  });

  test("an artefact is saved, extended and erased", async () => {
    await app.go("Artefacts");
    await app.choose("Artefacts", "page-weight");
    await detail().locator("img[src^='data:image/png']").waitFor();
    await app.choose("Artefacts", "pgbench");
    await shows(app.list("Contents"), "clients 16");
    const [download] = await Promise.all([page.waitForEvent("download"), app.button("Save as…").click()]);
    assert.equal(JSON.parse(readFileSync(await download.path())).clients, 16);
    await fromMenu("Keep for 90 days");
    await shows(detail(), /Expires in 3\s?mo/);
    const { count } = store.call("artefact_usage");
    await fromMenu("Erase");
    await submit("Erase");
    await shows(page.getByRole("main"), `${count - 1} artefacts`);
    await lacks(app.list("Artefacts"), "pgbench");
  });

  test("erasing an old version of a fact leaves the current one", async () => {
    const fact = { entity: "till", key: "code" };
    const old = store.call("store_fact", { ...fact, value: "Code 4711" });
    store.call("store_fact", { ...fact, value: "Code 4712" });
    await page.evaluate(`location.hash = "/memory/${old.fact_id}"`);
    await shows(detail(), /Replaced.*Code 4711/);
    await fromMenu("Erase");
    await submit("Erase");
    await closed();
    const { facts } = store.call("fact_history", fact);
    assert.equal(facts.map(({ value }) => value).join(), "Code 4712");
  });

  test("a fact is found by the palette, edited, pinned, verified and erased", async () => {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill("Build 412");
    await shows(page.getByRole("option", { selected: true }), "staging deployed build");
    await page.keyboard.press("Enter");
    await shows(detail(), /Stale.*Build 412/);
    await app.button("Re-verify").click();
    await shows(detail(), "Verified just now");
    await app.button("Edit").click();
    await page.getByRole("textbox", { name: "Value" }).fill("Build 413");
    await submit("Save");
    await shows(app.list("History"), /Build 413.*you.*Build 412.*Replaced/);
    await app.button("Pin").click();
    await shows(detail(), /Fresh.*Pinned/);
    await fromMenu("Erase");
    await submit("Erase");
    await closed();
    assert.doesNotMatch(JSON.stringify(store.call("memory_browse", { kind: "fact" })), /Build 41/);
  });

  test("memory is read as it was true, and as it was known", async () => {
    await TOUR["memory-as-of"](app);
    await shows(app.list("Facts"), "Node 20");
    await lacks(app.list("Facts"), "Node 22");
    await page.getByLabel("As of").selectOption("known_at");
    await shows(page.getByRole("main"), "No facts at that time");
  });

  test("a command is tried against the constraints", async () => {
    await TOUR["memory-constraints"](app);
    await shows(page.getByLabel("Verdict"), /Blocked.*Never force-push/);
    await page.getByLabel("Try a command").fill("git status");
    await shows(page.getByLabel("Verdict"), "Passes");
  });

  test("a grant is narrowed, a key made and revoked, and crossings listed", async () => {
    const codex = () => store.call("agent_list").agents.find(({ name }) => name === "codex");
    await app.go("Settings");
    await TOUR["settings-agents"](app);
    await page.getByRole("checkbox", { name: "Leases" }).click();
    await shows(app.list("Agents"), "9 capabilities");
    assert(!codex().capabilities.includes("leases"));
    await app.button("New key").click();
    await submit("Done");
    await app.button("Revoke key…").click();
    await submit("Revoke");
    await shows(app.list("Keys"), "Revoked");
    assert(codex().keys[0].revoked_at);
    await app.button("Who received what").click();
    await shows(app.list("Crossings"), "accept_handoff · a handoff of");
  });

  test("a lost daemon shows a banner over what was read, until it is back", async () => {
    await app.go("Work");
    await shows(app.list("Work"), "Fix rounding");
    process.kill(store.baton(["status"]).pid, "SIGKILL");
    await shows(page.getByRole("alert"), "Reconnecting");
    await shows(app.list("Work"), "Fix rounding");
    store.call(
      "session_checkpoint",
      { session_id: "after", token_budget: 500, objective: "Carry on" },
      { as: "codex" },
    );
    await shows(app.list("Work"), "Carry on");
    await lacks(page.getByRole("alert"), "Reconnecting");
  });
});
