// The tray menu, read and clicked over D-Bus as a panel would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

export const busctl = (...words) =>
  execFileSync("busctl", ["--user", "--json=short", ...words], { encoding: "utf8" });

/** The bus name of each tray icon. */
export function trays() {
  const names = JSON.parse(busctl("list", "--acquired")).map(({ name }) => name);
  return names.filter((name) => name.startsWith("org.kde.StatusNotifierItem-"));
}

function tray() {
  const [name] = trays();
  assert(name, "there is no tray icon");
  return name;
}

const menu = () => [tray(), "/MenuBar", "com.canonical.dbusmenu"];

/** The icon's pixels, in a form to compare. */
export const trayIcon = () =>
  busctl("get-property", tray(), "/StatusNotifierItem", "org.kde.StatusNotifierItem", "IconPixmap");

/** The menu's items, each followed by those of its submenu. */
function items() {
  const [, [, , children]] = JSON.parse(busctl("call", ...menu(), "GetLayout", "iias", "0", "2", "0")).data;
  const flatten = ({ data: [id, { label, "toggle-state": mark }, submenu] }) => [
    { id, label: label?.data, mark: mark?.data },
    ...submenu.flatMap(flatten),
  ];
  return children.flatMap(flatten).filter(({ label }) => label);
}

export const trayLabels = () => items().map(({ label }) => label);

function item(words) {
  const found = items().find(({ label }) => label.includes(words));
  assert(found, `the tray menu has no "${words}"`);
  return found;
}

export const isTicked = (words) => item(words).mark === 1;

export function clickTray(words) {
  // Quit may end the application before it replies.
  busctl(
    "call",
    "--expect-reply=no",
    ...menu(),
    "Event",
    "isvu",
    String(item(words).id),
    "clicked",
    "s",
    "",
    "0",
  );
}
