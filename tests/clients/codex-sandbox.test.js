// `baton` in the shell of the real Codex, whose sandbox keeps it from the daemon.

import assert from "node:assert/strict";
import { test } from "node:test";

import { setUp } from "./agents.js";
import { BATON, patiently, Sandbox } from "./sandbox.js";

test("in Codex's sandbox, baton names the cause, and the way out works", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  const codex = await setUp(sandbox, "codex");
  sandbox.baton("memory", "add", "shop", "port", "8080");
  const baton = `${BATON} --home ${sandbox.env.BATON_HOME}`;

  const { requests, printed } = await codex.turn("Which port?", [
    { call: codex.tools.run(`${baton} memory search port; ${baton} status`) },
    { call: codex.tools.baton("query_facts", { entity: "shop" }) },
  ]);

  const [, afterShell, afterTool] = requests;
  const advice = /from Codex's sandbox: it blocks local sockets[^\n]*?Use Baton's MCP tools/g;
  assert.equal(afterShell.match(advice)?.length, 2, printed);
  assert.doesNotMatch(afterShell, /Not running|Check the path/);
  assert.match(afterTool, /8080/);

  // With the network allowed, a daemon that runs is reached. One that does not cannot be started from inside.
  const settings = ["network_access", "exclude_slash_tmp", "exclude_tmpdir_env_var"];
  const options = settings.flatMap((name) => ["-c", `sandbox_workspace_write.${name}=true`]);
  const search = ["sh", "-c", `CODEX_THREAD_ID=1 ${baton} memory search port`];
  const withNetwork = () => codex.run("sandbox", "-c", "sandbox_mode=workspace-write", ...options, "--", ...search);
  assert.match(await withNetwork(), /8080/);
  sandbox.baton("stop");
  assert.match(await withNetwork(), /from Codex's sandbox: none is running/);
});
