// A notification service on the private bus, which says what it was asked to show.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { eventually } from "./eventually.mjs";
import { busctl } from "./tray.mjs";

const SERVICE = "org.freedesktop.Notifications";

export async function serveNotifications() {
  const settings = fileURLToPath(new URL("dunstrc", import.meta.url));
  const dunst = spawn("dunst", ["-print", "-config", settings], { stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(dunst, "exit");
  let printed = "";
  dunst.stdout.on("data", (text) => (printed += text));
  await eventually(() => assert(busctl("list", "--acquired").includes(SERVICE)));

  const control = (...words) =>
    busctl("call", SERVICE, "/org/freedesktop/Notifications", "org.dunstproject.cmd0", ...words);
  return {
    /** Each one's title and body, oldest first. */
    shown: () => [...printed.matchAll(/summary: '(.*)'\n\s*body: '(.*)'/g)].map((match) => match.slice(1)),
    /** Clicks the one on top, and clears the screen. */
    click() {
      control("NotificationAction", "u", "0");
      control("NotificationCloseAll");
    },
    /** Presses the first "Continue in…" button on the screen. */
    press: () => control("ContextMenuCall"),
    clear: () => control("NotificationCloseAll"),
    async stop() {
      dunst.kill();
      await exited;
    },
  };
}
