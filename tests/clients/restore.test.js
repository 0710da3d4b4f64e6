// Each real agent discards the person's edit in mid-turn, and `baton work restore` brings it back.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { setUp } from "./agents.js";
import { CLIENTS, clientsWith, RULES } from "./capabilities.js";
import { patiently, Sandbox } from "./sandbox.js";

const EDIT = "An afternoon's work, not yet committed.\n";

for (const name of clientsWith(RULES)) {
  const command = CLIENTS[name].discard ?? "git checkout .";

  test(`an edit that ${name} discards with ${command} is restored`, patiently, async (t) => {
    const sandbox = new Sandbox(t);
    const agent = await setUp(sandbox, name);
    const file = join(sandbox.repo, "README.md");
    const hasEdit = () => existsSync(file) && readFileSync(file, "utf8") === EDIT;
    // The edit is made once the turn is under way, so that only the hook before the command can have seen it.
    const script = [
      { before: () => sandbox.write("shop/README.md", EDIT), call: agent.tools.run(command) },
      { say: "The tree is clean." },
    ];

    const { printed } = await agent.turn("Start from a clean tree.", script, ["git", "rm"]);

    assert.ok(!hasEdit(), printed);
    assert.equal(sandbox.baton("work", "restore").occasion, "before_discard");
    assert.ok(hasEdit());
  });
}
