// A notification service on the private bus, which says what it was asked to show.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { eventually } from "./eventually.mjs";
import { busctl } from "./tray.mjs";

const SERVICE = "org.freedesktop.Notifications";

export async function serveNotifications() {
  const dunst = spawn("dunst", ["-print"], { stdio: ["ignore", "pipe", "ignore"] });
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
    async stop() {
      dunst.kill();
      await exited;
    },
  };
}
