// The official TypeScript SDK's client, connected to a sandbox.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { BATON } from "./sandbox.js";

async function connect(sandbox, transport) {
  const client = new Client({ name: "baton-tests", version: "1" });
  await client.connect(transport);
  sandbox.defer(() => client.close());
  return client;
}

export function overStdio(sandbox, agent) {
  const shim = { command: BATON, args: ["mcp", "--agent", agent], cwd: sandbox.repo, env: sandbox.env };
  return connect(sandbox, new StdioClientTransport(shim));
}

export function overHttp(sandbox, agent, key = sandbox.baton("agent", "add", agent).key) {
  const url = new URL("/mcp", sandbox.baton("call", "status", "{}").url);
  const requestInit = { headers: { Authorization: `Bearer ${key}` } };
  return connect(sandbox, new StreamableHTTPClientTransport(url, { requestInit }));
}
