import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { startCodex } from "./codex.js";
import { BATON, patiently, Sandbox } from "./sandbox.js";
import { overStdio } from "./sdk.js";

/** Codex passes a server almost none of its environment, so the sandbox's goes in the configuration. */
function configuration({ env }) {
  const variables = Object.entries(env).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  return `
    [mcp_servers.baton]
    command = ${JSON.stringify(BATON)}
    args = ["mcp", "--agent", "codex"]
    env = { ${variables.join(", ")} }
  `;
}

test("Codex, in a sub-folder, carries on from another agent's checkpoint", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write(".codex/config.toml", configuration(sandbox));
  sandbox.write("shop/src/login.js", "");
  const notes = { session_id: "login", token_budget: 800, objective: "Add login" };
  const claude = await overStdio(sandbox, "claude");
  const { structuredContent: first } = await claude.callTool({
    name: "session_checkpoint",
    arguments: { ...notes, next_action: "Test expiry" },
  });
  sandbox.run(BATON, "stop");

  const codex = await startCodex(sandbox);
  const { data: servers } = await codex("mcpServerStatus/list", {});
  const offered = (await claude.listTools()).tools.map((tool) => tool.name);
  const seen = Object.keys(servers.find((server) => server.name === "baton").tools);
  assert.deepEqual(seen.sort(), offered.sort());

  const { thread } = await codex("thread/start", { cwd: join(sandbox.repo, "src") });
  const call = (tool, args) =>
    codex("mcpServer/tool/call", { threadId: thread.id, server: "baton", tool, arguments: args });

  const brief = (await call("resume", { token_budget: 300 })).content[0].text;
  for (const part of [/Add login/, /Test expiry/, /claude/]) assert.match(brief, part);

  const [work_id] = brief.match(/wk_\w+/);
  const second = await call("session_checkpoint", { ...notes, work_id, next_action: "Ship it" });
  assert.deepEqual(second.structuredContent.supersedes, [first.checkpoint_id]);

  const { checkpoints } = sandbox.baton("call", "get_work", JSON.stringify({ work_id }));
  assert.deepEqual(
    checkpoints.map((checkpoint) => checkpoint.agent),
    ["codex", "claude"],
  );
});
