// Prints the CPU time that the application and its daemon use in a minute, once the window is closed.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { daemonPid, demoStore, DESKTOP, stopDaemon } from "./baton.mjs";
import { xdotool } from "./dialog.mjs";
import { eventually } from "./eventually.mjs";

const SETTLE_MS = 15_000;

const ofThreads = (pid, file) =>
  readdirSync(`/proc/${pid}/task`).map((thread) =>
    readFileSync(`/proc/${pid}/task/${thread}/${file}`, "utf8"),
  );
const children = (pid) => ofThreads(pid, "children").join(" ").split(" ").filter(Boolean);
const name = (pid) => readFileSync(`/proc/${pid}/comm`, "utf8").trim();

/** User and system time, which the kernel counts in hundredths of a second. */
function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

process.env.BATON_HOME = demoStore();
const manager = spawn("openbox", { stdio: "ignore" });
const app = spawn(DESKTOP, { stdio: "ignore" });
try {
  const find = () => xdotool("search", "--onlyvisible", "--name", "^Baton$");
  await eventually(find);
  await sleep(SETTLE_MS);
  xdotool("windowactivate", "--sync", find(), "key", "alt+F4");
  await eventually(() => assert.throws(find));
  await sleep(SETTLE_MS);

  const pids = [...new Set([app.pid, ...children(app.pid), daemonPid()].map(Number))];
  const before = pids.map(cpuMs);
  await sleep(60_000);
  pids.forEach((pid, index) => console.log(`${name(pid)}: ${cpuMs(pid) - before[index]} ms of CPU in 60 s`));
} finally {
  app.kill();
  manager.kill();
  stopDaemon();
}
