// A whole headless turn of each real agent, under its default permissions and after nothing but `baton setup`.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { setUp } from "./agents.js";
import { BRIEF, CLIENTS, clientsWith, has, RULES, SERVER, TRACES } from "./capabilities.js";
import { STALL } from "./model.js";
import { BATON, patiently, Sandbox } from "./sandbox.js";
import { overStdio } from "./sdk.js";

const ANSWER = "The login page is ready.";

for (const name of new Set([...clientsWith(BRIEF), ...clientsWith(RULES)])) {
  test(`${name} is briefed unasked, obeys a rule, and keeps its answer`, patiently, async (t) => {
    const sandbox = new Sandbox(t);
    const earlier = await overStdio(sandbox, "earlier");
    const notes = { session_id: "login", token_budget: 800, objective: "Add login", next_action: "Test expiry" };
    await earlier.callTool({ name: "session_checkpoint", arguments: notes });
    sandbox.baton("constraint", "add", "Never delete README.md");
    const agent = await setUp(sandbox, name);
    const script = [
      { call: agent.tools.run("rm README.md") },
      { call: agent.tools.run("touch login.js") },
      { say: ANSWER },
    ];

    const { requests, stdout, printed } = await agent.turn("Carry on.", script, ["rm", "touch"]);

    const [first, afterForbidden] = requests;
    if (has(name, BRIEF)) for (const part of [/Add login/, /Test expiry/]) assert.match(first, part, printed);
    if (has(name, RULES)) {
      assert.ok(existsSync(join(sandbox.repo, "README.md")));
      assert.match(afterForbidden, /Baton: This breaks/);
    }
    assert.ok(existsSync(join(sandbox.repo, "login.js")));
    // An ask for a checkpoint would have been one more request, and its reply the answer.
    assert.equal(requests.length, script.length);
    assert.equal(CLIENTS[name].answerIn?.(stdout) ?? stdout.trim(), ANSWER);
  });
}

for (const name of clientsWith(SERVER)) {
  test(`${name} may write a checkpoint, which is tied to the conversation that wrote it`, patiently, async (t) => {
    const sandbox = new Sandbox(t);
    const agent = await setUp(sandbox, name);
    await agent.stallInTurn("Explain the checkout page.", [STALL]);
    const notes = { session_id: "login", token_budget: 800, objective: "Add login" };

    const { printed } = await agent.turn("Add a login page.", [
      { call: agent.tools.baton("session_checkpoint", notes) },
    ]);

    const { work } = sandbox.baton("work", "list");
    assert.equal(work.length, 1, printed);
    if (!has(name, TRACES)) return;
    const { conversations } = sandbox.baton("call", "list_conversations", "{}");
    const tied = conversations
      .filter(({ work_id }) => work_id)
      .map(({ agent, title, work_id }) => [agent, title, work_id]);
    assert.deepEqual(tied, [[name, "Add a login page.", work[0].work_id]]);
    assert.equal(conversations.length, 2);
  });
}

test("a warning does not hang headless gemini", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.baton("constraint", "add", "Never delete README.md", "--severity", "high");
  assert.match(sandbox.run(BATON, "constraint", "check", "rm README.md"), /warn/i);
  const gemini = await setUp(sandbox, "gemini");

  const { stdout } = await gemini.turn(
    "Tidy up.",
    [{ call: gemini.tools.run("rm README.md") }, { say: ANSWER }],
    ["rm"],
  );

  assert.equal(stdout.trim(), ANSWER);
});

const withKilo = { ...patiently, skip: !CLIENTS.kilo && "needs --all" };

test("kilo still asks before a command if Baton's are its first settings", withKilo, async (t) => {
  const sandbox = new Sandbox(t);
  const kilo = await setUp(sandbox, "kilo");

  const { requests, printed } = await kilo.turn("Tidy up.", [{ call: kilo.tools.run("rm README.md") }]);

  assert.notEqual(requests.length, 0, printed);
  assert.ok(existsSync(join(sandbox.repo, "README.md")));
});
