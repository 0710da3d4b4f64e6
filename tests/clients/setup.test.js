// After `baton setup`, each real agent finds the server and the hooks by itself.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { install, setUp } from "./agents.js";
import { CLIENTS, clientsWith, SERVER } from "./capabilities.js";
import { startCodex, trustHooks } from "./codex.js";
import { patiently, Sandbox } from "./sandbox.js";

for (const name of clientsWith(SERVER).filter((name) => CLIENTS[name].serverList)) {
  // `mcp list` exits with 0 even when a server fails.
  const { connected, empty } = CLIENTS[name].serverList;

  test(`${name} mcp list finds Baton connected, and after --undo not at all`, patiently, async (t) => {
    const sandbox = new Sandbox(t);
    const agent = await setUp(sandbox, name);
    assert.match(await agent.run("mcp", "list"), connected);

    sandbox.baton("setup", name, "--undo", "--yes");
    assert.match(await agent.run("mcp", "list"), empty);
  });
}

test("claude --init-only fires the start hook", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write("shop/INIT.md", "# INIT\n");
  const claude = await setUp(sandbox, "claude");
  // A hook that has something to say, here the report of INIT, registers its agent.
  assert.deepEqual(sandbox.baton("agent", "list").agents, []);

  await claude.run("--init-only");

  const agents = sandbox.baton("agent", "list").agents.map((agent) => agent.name);
  assert.deepEqual(agents, ["claude"]);
});

test("Codex lists the hooks, which await review, and makes a real call", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  await install(sandbox, "codex");
  sandbox.baton("setup", "codex", "--yes");
  const notes = { session_id: "login", token_budget: 800, objective: "Add login" };
  sandbox.baton("call", "session_checkpoint", JSON.stringify(notes));
  const state = () => sandbox.baton("call", "clients_list", "{}").clients.find(({ id }) => id === "codex");
  assert.match(state().next_steps.join(), /\/hooks/);

  const codex = await startCodex(sandbox);
  const hooks = await trustHooks(codex, sandbox.repo);
  assert.deepEqual(hooks.map((hook) => [hook.eventName, hook.command.split(" ").at(-1), hook.trustStatus]).sort(), [
    ["interrupt", "stop", "untrusted"],
    ["preCompact", "compact", "untrusted"],
    ["preToolUse", "pre-tool", "untrusted"],
    ["sessionEnd", "stop", "untrusted"],
    ["sessionStart", "start", "untrusted"],
    ["stop", "stop", "untrusted"],
    ["userPromptSubmit", "prompt", "untrusted"],
  ]);
  assert.deepEqual(state().next_steps, []);

  const { thread } = await codex("thread/start", { cwd: sandbox.repo });
  const call = { threadId: thread.id, server: "baton", tool: "resume", arguments: { token_budget: 300 } };
  assert.match((await codex("mcpServer/tool/call", call)).content[0].text, /Add login/);

  sandbox.baton("setup", "codex", "--undo", "--yes");
  const config = readFileSync(join(sandbox.home, ".codex/config.toml"), "utf8");
  assert.match(config, /trusted_hash/);
  assert.doesNotMatch(config, /mcp_servers/);
  assert.ok(!existsSync(join(sandbox.home, ".codex/hooks.json")));
});
