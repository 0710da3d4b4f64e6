// The tray menu, read and clicked over D-Bus as a panel would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

const busctl = (...words) =>
  execFileSync("busctl", ["--user", "--json=short", ...words], { encoding: "utf8" });

/** The bus name of each tray icon. */
export function trays() {
  const names = JSON.parse(busctl("list", "--acquired")).map(({ name }) => name);
  return names.filter((name) => name.startsWith("org.kde.StatusNotifierItem-"));
}

function menu() {
  const [tray] = trays();
  assert(tray, "there is no tray icon");
  return [tray, "/MenuBar", "com.canonical.dbusmenu"];
}

function items() {
  const [, [, , children]] = JSON.parse(busctl("call", ...menu(), "GetLayout", "iias", "0", "1", "0")).data;
  return children
    .map(({ data: [id, { label }] }) => ({ id, label: label?.data }))
    .filter(({ label }) => label);
}

export const trayLabels = () => items().map(({ label }) => label);

export function clickTray(words) {
  const item = items().find(({ label }) => label.includes(words));
  assert(item, `the tray menu has no "${words}"`);
  // Quit may end the application before it replies.
  busctl("call", "--expect-reply=no", ...menu(), "Event", "isvu", String(item.id), "clicked", "s", "", "0");
}
