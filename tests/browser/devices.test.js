// Devices: nothing leaves before the person has chosen, and a sync says what it could not do.

import assert from "node:assert/strict";
import { readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freshPages, shows } from "./checks.js";
import { Store } from "./store.js";

const fresh = freshPages();

/** Another device. Like the one in the page, it syncs only when it is asked to. */
function otherDevice(t, store) {
  const other = new Store();
  t.after(() => other.remove());
  for (const device of [store, other]) device.call("sync_configure", { background: false });
  return other;
}

function stateInTwoProjects(store) {
  for (const name of ["diary", "shop"])
    store.call(
      "store_fact",
      { entity: name, key: "note", value: `About the ${name}` },
      { cwd: store.directory(name) },
    );
}

const facts = (store) => store.call("memory_browse", { kind: "fact" }).items.map(({ text }) => text);
const names = (store) => store.call("sync_status").devices.map(({ name }) => name);

async function fillIn({ dialog }, remote) {
  await dialog.getByLabel("A folder's whole path").fill(remote);
  await dialog.getByLabel("What the other devices call this one").fill("desk");
  await dialog.getByRole("checkbox", { name: "diary" }).uncheck();
}

test("a double submit of Start syncing still shows a recovery code that works", async (t) => {
  const { store, go, button, dialog, settle } = await fresh(t);
  const [other, remote] = [otherDevice(t, store), store.directory("stick")];
  await go("Devices");
  await button("Start syncing…").click();
  await dialog.getByLabel("A folder's whole path").fill(remote);
  await dialog.locator("form").evaluate((form) => [form.requestSubmit(), form.requestSubmit()]);
  await shows(dialog, "Copy this now");
  await settle();
  const codes = await dialog.locator("code").allTextContents();
  assert.equal(codes.length, 2);
  other.call("sync_join", { remote, invite: codes[1] });
});

test("Start syncing asks for a name and the projects to send, and a device can be renamed", async (t) => {
  const app = await fresh(t);
  const { store, go, button, dialog, submit, list, toast, assertAccessible } = app;
  const [other, remote] = [otherDevice(t, store), store.directory("stick")];
  stateInTwoProjects(store);
  await go("Devices");
  await button("Start syncing…").click();
  await fillIn(app, remote);
  await assertAccessible();
  await submit("Start");
  const invite = await dialog.locator("code").first().textContent();
  await submit("Done");
  other.call("sync_join", { remote, invite, name: "laptop" });
  assert.deepEqual(facts(other), ["About the shop"]);
  assert.deepEqual(names(other), ["laptop", "desk"]);

  await button("Sync now").click();
  await shows(toast, "From laptop");
  await button("Rename laptop").click();
  await dialog.getByLabel("Name").fill("field laptop");
  await submit("Rename");
  await shows(list("Devices"), "field laptop");
  await assertAccessible();
  store.call("sync");
  other.call("sync");
  assert.deepEqual(names(other), ["field laptop", "desk"]);
});

test("two projects of one name are told apart when choosing what to send", async (t) => {
  const { store, go, button, dialog } = await fresh(t);
  const folders = ["home/shop", "office/shop"].map((name) => store.directory(name));
  for (const cwd of folders) store.call("store_fact", { entity: "api", key: "port", value: "80" }, { cwd });
  await go("Devices");
  await button("Start syncing…").click();
  for (const folder of folders) await dialog.getByRole("checkbox", { name: `shop (${folder})` }).waitFor();
});

test("Join asks the same", async (t) => {
  const app = await fresh(t);
  const { store, go, button, dialog, submit, detail } = app;
  const [other, remote] = [otherDevice(t, store), store.directory("stick")];
  stateInTwoProjects(store);
  const { invite } = other.call("sync_init", { remote, name: "laptop" });
  await go("Devices");
  await button("Join with an invite…").click();
  await fillIn(app, remote);
  await dialog.getByLabel("Invite").fill(invite);
  await submit("Join");
  await shows(detail, "2 paired devices");
  other.call("sync");
  assert.deepEqual(facts(other), ["About the shop"]);
  assert.deepEqual(names(other), ["laptop", "desk"]);
});

test("Sync now says Nothing new only if every remote was read in full", async (t) => {
  const { store, go, button, toast, assertAccessible } = await fresh(t);
  const [other, stick, share] = [otherDevice(t, store), store.directory("stick"), store.directory("share")];
  const { invite } = store.call("sync_init", { remote: stick });
  other.call("sync_join", { remote: stick, invite });
  store.call("sync_add_remote", { remote: share });
  store.call("sync");
  async function syncNow() {
    await button("Sync now").click();
    const said = await toast.locator("p").textContent();
    await button("Close").click();
    return said;
  }
  await go("Devices");
  assert.equal(await syncNow(), "Nothing new");

  renameSync(share, `${share} unplugged`);
  assert.equal(await syncNow(), `${share} is away, and was not synced.`);
  renameSync(`${share} unplugged`, share);

  const packs = () => readdirSync(stick, { recursive: true }).filter((file) => file.endsWith(".pack"));
  const before = packs();
  other.call("store_fact", { entity: "laptop", key: "battery", value: "Lasts a day" });
  other.call("sync");
  const pack = packs().find((file) => !before.includes(file));
  writeFileSync(join(stick, pack), "decayed");
  await button("Sync now").click();
  await shows(toast, new RegExp(`(Refused|Could not read) 1 file at ${stick}`));
  await assertAccessible();
});
