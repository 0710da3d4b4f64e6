// The real `baton`, as a person and as agents use it.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

assert(process.env.BINARIES, "Start this through tests/desktop/run, which keeps it out of your home folder.");
export const BATON = join(process.env.BINARIES, "baton");
export const DESKTOP = join(process.env.BINARIES, "baton-desktop");

// Each test file starts from an empty home folder.
process.env.HOME = mkdtempSync(join(homedir(), "home-"));

/** Calls an operation as the person. */
export const call = (operation, input = {}) =>
  JSON.parse(execFileSync(BATON, ["call", operation, JSON.stringify(input)], { cwd: homedir() }));
export const demoStore = () =>
  JSON.parse(execFileSync(BATON, ["demo", "--keep", join(homedir(), "demo"), "--json"])).home;
export const daemonPid = () => JSON.parse(execFileSync(BATON, ["status", "--json"])).pid;
export const stopDaemon = () => spawnSync(BATON, ["stop"]);

/** Makes a git repository with one commit, and gives its path. */
export function project(name) {
  const folder = join(homedir(), name);
  const git = (...words) => execFileSync("git", words, { cwd: folder });
  mkdirSync(folder);
  writeFileSync(join(folder, "README.md"), `# ${name}\n`);
  git("init", "--quiet", "--initial-branch", "main");
  git("add", ".");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "Begin");
  return folder;
}

/** An MCP client with a `baton mcp` of its own. It makes one call at a time. */
export async function connect(agent, folder) {
  const server = spawn(BATON, ["mcp", "--agent", agent], { cwd: folder, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(server, "exit");
  const replies = createInterface(server.stdout)[Symbol.asyncIterator]();
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = async (method, params) => {
    send({ id: crypto.randomUUID(), method, params });
    const reply = JSON.parse((await replies.next()).value);
    assert(reply.result && !reply.result.isError, JSON.stringify(reply));
    return reply.result;
  };

  const clientInfo = { name: agent, version: "1" };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  return {
    call: async (name, input) => (await request("tools/call", { name, arguments: input })).structuredContent,
    async close() {
      server.stdin.end();
      await exited;
    },
  };
}

/** Connects, calls one tool, and leaves. */
export async function callAs(agent, folder, tool, input) {
  const client = await connect(agent, folder);
  return client.call(tool, input).finally(client.close);
}

export const checkpoint = (agent, folder, notes) =>
  callAs(agent, folder, "session_checkpoint", {
    session_id: crypto.randomUUID(),
    token_budget: 1000,
    ...notes,
  });
