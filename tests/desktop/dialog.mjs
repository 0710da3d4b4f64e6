// The native file dialogs, typed into as a person would.

import { execFileSync } from "node:child_process";
import { eventually } from "./eventually.mjs";

export const xdotool = (...words) =>
  execFileSync("xdotool", words, { encoding: "utf8", stdio: "pipe" }).trim();

/** Types a path into the dialog with this title, and confirms until it closes. */
export async function answerDialog(title, path) {
  const find = () => xdotool("search", "--onlyvisible", "--name", title);
  const dialog = await eventually(find);
  // No window manager runs here to give it the focus.
  xdotool("windowfocus", "--sync", dialog);
  // GTK takes no folder while it shows recent files.
  xdotool("key", "alt+Home", "sleep", "0.5", "key", "ctrl+l", "ctrl+a");
  xdotool("type", path);
  await eventually(() => {
    try {
      find();
    } catch {
      return;
    }
    xdotool("key", "Return");
    throw new Error(`"${title}" is still open`);
  });
}
