// `codex app-server`, which makes real MCP tool calls with no model and no sign-in.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { deadEnd, installed } from "./sandbox.js";

/** Starts Codex with the sandbox's `~/.codex`, and gives a function that makes one request of it. */
export async function startCodex(sandbox) {
  const codex = spawn(installed("codex"), ["app-server"], {
    cwd: sandbox.home,
    env: { ...sandbox.env, ...(await deadEnd(sandbox)) },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const exited = once(codex, "exit");
  sandbox.defer(() => {
    codex.kill();
    return exited;
  });

  const lines = createInterface({ input: codex.stdout })[Symbol.asyncIterator]();
  const send = (message) => codex.stdin.write(`${JSON.stringify(message)}\n`);
  let lastId = 0;

  async function request(method, params) {
    const id = ++lastId;
    send({ id, method, params });
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const message = JSON.parse(line.value);
      if (message.id !== id || message.method) continue;
      if (message.error) throw new Error(`${method}: ${message.error.message}`);
      return message.result;
    }
    throw new Error(`Codex ended before it answered ${method}.`);
  }

  await request("initialize", { clientInfo: { name: "baton-tests", version: "1" } });
  send({ method: "initialized" });
  return request;
}

/** Does what the person does under `/hooks`, and gives the hooks as they were listed before. */
export async function trustHooks(codex, cwd) {
  const [{ hooks }] = (await codex("hooks/list", { cwds: [cwd] })).data;
  const value = Object.fromEntries(hooks.map((hook) => [hook.key, { trusted_hash: hook.currentHash }]));
  await codex("config/batchWrite", { edits: [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }] });
  return hooks;
}
