// `codex app-server`, which makes real MCP tool calls with no model and no sign-in.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

import { installed } from "./sandbox.js";

/** Starts Codex with the sandbox's `~/.codex`, and gives a function that makes one request of it. */
export async function startCodex(sandbox) {
  const proxy = await deadEnd(sandbox);
  const codex = spawn(installed("codex"), ["app-server"], {
    cwd: sandbox.home,
    env: { ...sandbox.env, HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ALL_PROXY: proxy },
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

/** A proxy that refuses everything, so that Codex reaches nothing beyond this machine. */
async function deadEnd(sandbox) {
  const server = createServer((_, response) => response.writeHead(403).end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  sandbox.defer(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
