// The real `baton`, as a person and as agents use it.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

assert(process.env.BINARIES, "Start this through tests/desktop/run, which keeps it out of your home folder.");
const BATON = join(process.env.BINARIES, "baton");
export const DESKTOP = join(process.env.BINARIES, "baton-desktop");

export const daemonPid = () => JSON.parse(execFileSync(BATON, ["status", "--json"])).pid;
export const stopDaemon = () => spawnSync(BATON, ["stop"]);

/** Makes a git repository with one commit, and gives its path. */
export function project(name, branch = "main") {
  const folder = join(homedir(), name);
  const git = (...words) => execFileSync("git", words, { cwd: folder });
  mkdirSync(folder);
  writeFileSync(join(folder, "README.md"), `# ${name}\n`);
  git("init", "--quiet", "--initial-branch", branch);
  git("add", ".");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "Begin");
  return folder;
}

/** Saves a checkpoint through a `baton mcp` of its own, and gives the ids in the reply. */
export async function checkpoint(agent, folder, notes) {
  const server = spawn(BATON, ["mcp", "--agent", agent], { cwd: folder, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(server, "exit");
  const replies = createInterface(server.stdout)[Symbol.asyncIterator]();
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = async (method, params) => {
    send({ id: method, method, params });
    const reply = JSON.parse((await replies.next()).value);
    assert(reply.result && !reply.result.isError, JSON.stringify(reply));
    return reply.result;
  };

  try {
    const clientInfo = { name: agent, version: "1" };
    await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    send({ method: "notifications/initialized" });
    const { content } = await request("tools/call", {
      name: "session_checkpoint",
      arguments: { session_id: crypto.randomUUID(), token_budget: 1000, ...notes },
    });
    return JSON.parse(content[0].text);
  } finally {
    server.stdin.end();
    await exited;
  }
}
