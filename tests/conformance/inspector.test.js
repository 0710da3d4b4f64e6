// The Inspector's strict check of tool schemas, on both tool sets and in both eras.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { BATON, Sandbox, patiently } from "../clients/sandbox.js";
import { run } from "./tools.js";

for (const [tools, own] of [["all", "list_work"], ["core", "more_tools"]]) {
  for (const era of ["legacy", "modern"]) {
    test(`the ${tools} set has portable schemas in the ${era} era`, patiently, async (t) => {
      const sandbox = new Sandbox(t);
      const baton = { command: BATON, args: ["mcp", "--agent", "inspector", "--tools", tools], env: sandbox.env };
      sandbox.write("servers.json", JSON.stringify({ mcpServers: { baton } }));

      const { status, stdout, stderr } = await run(sandbox, "mcp-inspector", [
        "--cli",
        ...["--config", join(sandbox.home, "servers.json"), "--server", "baton"],
        ...["--protocol-era", era, "--method", "tools/list", "--strict"],
      ]);

      // Warnings do not change the status, and are printed beside a notice about the Inspector's own secrets.
      const warnings = stderr.split("\n").filter((line) => line && !/^\[mcp-inspector\].*secret/i.test(line));
      assert.deepEqual({ status, warnings }, { status: 0, warnings: [] });
      assert.ok(JSON.parse(stdout).tools.some((tool) => tool.name === own));
    });
  }
}
