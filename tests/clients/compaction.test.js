// Two conversations of one real agent, open in one folder at the same time.

import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { setUp } from "./agents.js";
import { patiently, Sandbox } from "./sandbox.js";

/** Opens a conversation with Claude Code. Gives a function that runs a turn of it, and gives the model's requests. */
function openConversation(claude) {
  const streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const { child } = claude.start(["--print", ...streams, "--allowedTools", "Edit"], { stdin: "pipe" });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  return async (content, script = []) => {
    const { requests } = claude.model.play(script);
    child.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (JSON.parse(line.value).type === "result") return requests;
    }
    throw new Error(`Claude Code ended before it answered ${content}`);
  };
}

for (const checkpoints of [false, true]) {
  const title = `two conversations ${checkpoints ? "with" : "without"} checkpoints each get their own task after compaction`;

  test(title, patiently, async (t) => {
    const sandbox = new Sandbox(t);
    const claude = await setUp(sandbox, "claude");
    const conversations = [
      { task: "Add a login page", file: "login.js", say: openConversation(claude) },
      { task: "Speed up the search", file: "search.js", say: openConversation(claude) },
    ];
    // Both have begun before either has any work for the other to be briefed on.
    for (const { say } of conversations) await say("Hello.");
    for (const { task, file, say } of conversations) {
      const create = claude.tools.edit(join(sandbox.repo, file), "", "// Begun\n");
      const checkpoint = claude.tools.baton("session_checkpoint", {
        session_id: file,
        token_budget: 800,
        objective: task,
      });
      await say(task, [{ call: create }, checkpoints ? { call: checkpoint } : { say: "Begun." }]);
    }

    for (const [own, other] of [conversations, conversations.toReversed()]) {
      // The scripted model's summary says nothing, so what the agent still knows of its task is from Baton.
      await own.say("/compact");
      const [request] = await own.say("Go on.");
      // The other's task may be named, but only in the line that lists other work.
      const lines = request.split("\\n").filter((line) => !line.includes("other work item"));
      const naming = ({ task }) => lines.filter((line) => line.includes(task));
      assert.notDeepEqual(naming(own), [], request);
      assert.deepEqual(naming(other), []);
    }
  });
}
