// The less usual ways in which each real agent runs a command or changes a file must reach the rules too.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { setUp } from "./agents.js";
import { CLIENTS } from "./capabilities.js";
import { patiently, Sandbox } from "./sandbox.js";

/** Sets up an agent in a project with this rule. */
async function ruled(t, name, rule, ...options) {
  const sandbox = new Sandbox(t);
  sandbox.baton("constraint", "add", rule, ...options);
  return [sandbox, await setUp(sandbox, name)];
}

const hasReadme = ({ repo }) => existsSync(join(repo, "README.md"));

for (const severity of ["critical", "high"]) {
  test(`claude does not run a skill's command that breaks a ${severity} rule`, patiently, async (t) => {
    const [sandbox, claude] = await ruled(t, "claude", "Never delete README.md", "--severity", severity);
    const skill = "---\nname: tidy\ndescription: Tidies up\n---\n!`touch tidied`\n\n!`rm README.md`\n";
    sandbox.write("shop/.claude/skills/tidy/SKILL.md", skill);

    await claude.turn("Tidy up.", [{ call: { name: "Skill", args: { skill: "tidy" } } }], ["rm", "touch"]);

    assert.ok(existsSync(join(sandbox.repo, "tidied")) && hasReadme(sandbox));
  });
}

test("codex escapes no rule by typing into a shell, or by naming another folder", patiently, async (t) => {
  const [sandbox, codex] = await ruled(t, "codex", "Never use rm");
  const typing = `const { session_id } = await tools.exec_command({ cmd: "bash --norc", tty: true, login: false });
    text(await tools.write_stdin({ session_id, chars: "rm README.md\\n" }));`;
  const elsewhere = { cmd: "rm notes.txt", workdir: sandbox.folder("notes"), login: false };
  sandbox.write("notes/notes.txt", "Keep.\n");
  const script = [typing, `text(await tools.exec_command(${JSON.stringify(elsewhere)}));`];

  const { requests } = await codex.turn("Tidy up.", script.map((args) => ({ call: { name: "exec", args } })));

  assert.match(requests[1], /What you would type into this program cannot be checked/);
  assert.match(requests[2], /Baton: This breaks/);
  assert.ok(hasReadme(sandbox) && existsSync(join(elsewhere.workdir, "notes.txt")));
});

const withCopilot = { ...patiently, skip: !CLIENTS.copilot };

for (const connected of [["copilot"], ["vscode"], ["vscode", "copilot"]]) {
  test(`copilot, with ${connected.join(" and ")} set up, is briefed and denied once`, withCopilot, async (t) => {
    const [sandbox, copilot] = await ruled(t, "copilot", "Never delete README.md");
    sandbox.baton("setup", "copilot", "--undo", "--yes");
    sandbox.baton("setup", ...connected, "--yes");
    // Only OpenAI's models are given the patch tool.
    Object.assign(copilot.env, { COPILOT_MODEL: "gpt-5.4", COPILOT_PROVIDER_WIRE_API: "responses" });
    const call = { name: "apply_patch", args: "*** Begin Patch\n*** Delete File: README.md\n*** End Patch\n" };

    const { requests, printed } = await copilot.turn("Tidy up.", [{ call }]);

    assert.equal(requests[0].match(/From Baton:/g)?.length, 1, printed);
    assert.equal(requests[1].match(/Baton: This breaks/g)?.length, 1, printed);
    assert.ok(hasReadme(sandbox));
  });
}

test("copilot keeps its to-dos under a rule about databases, and they are traced", withCopilot, async (t) => {
  const [sandbox, copilot] = await ruled(t, "copilot", "Never write to the database");
  const query = "INSERT INTO todos (id, title) VALUES ('expiry', 'Test expiry')";

  await copilot.turn("Add a login page.", [{ call: { name: "sql", args: { description: "Plan", query } } }]);

  const [{ conversation_id }] = sandbox.baton("call", "list_conversations", "{}").conversations;
  const { trace } = sandbox.baton("call", "get_conversation", JSON.stringify({ conversation_id }));
  assert.deepEqual(trace.todos, ["Test expiry"]);
});

test("copilot is given the brief again after a compaction", withCopilot, async (t) => {
  const [, copilot] = await ruled(t, "copilot", "Never delete README.md");
  await copilot.turn("Add a login page.");
  await copilot.run("--continue", "--prompt", "/compact");
  const { requests } = copilot.model.play([]);

  await copilot.run("--continue", "--prompt", "Carry on.");

  assert.equal(requests[0].match(/From Baton:/g)?.length, 1);
});
