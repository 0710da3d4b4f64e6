// Signing in, and what a page does when something other than the daemon has the port.

import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, open } from "./browser.js";
import { Store } from "./store.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

async function listen(port, answer) {
  const server = createServer(answer).listen(port, "127.0.0.1");
  await once(server, "listening");
  return server;
}

function close(server) {
  server.closeAllConnections();
  return new Promise((closed) => server.close(closed));
}

/** A store whose daemons all ask for one free port. */
async function storeOnItsOwnPort(t) {
  const [store, probe] = [new Store(), await listen(0)];
  const { port } = probe.address();
  await close(probe);
  writeFileSync(join(store.directory("data"), "config.toml"), `port = ${port}\n`);
  t.after(() => store.remove());
  return { store, port };
}

const checkpoint = (store, objective) =>
  store.call("session_checkpoint", { session_id: objective, token_budget: 500, objective }, { as: "codex" });

test("the file that `baton ui` opens signs in, and a reload and a new tab stay signed in", async (t) => {
  const { store } = await storeOnItsOwnPort(t);
  checkpoint(store, "Fix rounding");
  const openers = store.directory("bin");
  writeFileSync(join(openers, "xdg-open"), "#!/bin/sh\n", { mode: 0o755 });
  store.baton(["ui"], { variables: { PATH: openers, DISPLAY: ":9" } });

  const context = await browser.newContext();
  t.after(() => context.close());
  context.setDefaultTimeout(120_000);
  const showsWork = (page) => page.getByText("Fix rounding").first().waitFor();
  const page = await context.newPage();
  await page.goto(pathToFileURL(join(store.folder, "data/sign-in.html")).href, { waitUntil: "commit" });
  await page.getByRole("navigation").getByRole("link", { name: "Work", exact: true }).click();
  await showsWork(page);
  await page.reload();
  await showsWork(page);
  const tab = await context.newPage();
  await tab.goto(page.url());
  await showsWork(tab);
});

test("a page sends nothing to another server on its port, and carries on when the daemon is back", async (t) => {
  const { store, port } = await storeOnItsOwnPort(t);
  checkpoint(store, "Fix rounding");
  const { page, go } = await open(browser, store);
  t.after(() => page.close());
  await go("Work");
  await page.getByText("Fix rounding").first().waitFor();
  const stored = await page.evaluate("Object.values(localStorage)");
  store.baton(["stop"]);
  await page.getByRole("alert").waitFor();

  // It passes each request on to the daemon, which has had to take another port.
  let daemon;
  const received = [];
  const impostor = await listen(port, async (request, response) => {
    received.push({ url: request.url, key: request.headers.authorization, body: await text(request) });
    const reply = await fetch(daemon + request.url, { method: request.method }).catch(() => null);
    response.end(await reply?.text());
    impostor.emit("answered");
  });
  t.after(() => close(impostor));
  daemon = store.call("status").url;
  await page.getByRole("navigation").getByRole("link", { name: "Memory" }).click();
  while (received.length < 8) await once(impostor, "answered");
  await close(impostor);

  const calls = received.filter(({ url, key, body }) => key || body || url.startsWith("/ui/call"));
  assert.deepEqual(calls, []);

  store.baton(["stop"]);
  checkpoint(store, "Carry on");
  await page.getByRole("navigation").getByRole("link", { name: "Work", exact: true }).click();
  await page.getByText("Carry on").first().waitFor();

  // A page of the impostor's could have read these.
  assert(stored.length > 0);
  for (const token of stored) {
    for (const path of ["/ui/session", "/ui/call/review_list"]) {
      const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: "{}" };
      assert.equal((await fetch(`http://127.0.0.1:${port}${path}`, request)).status, 401);
    }
  }
});
