// A whole turn of each real agent, with a scripted model that never thinks of Baton.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { setUp } from "./agents.js";
import { startCodex, trustHooks } from "./codex.js";
import { scriptedModel } from "./model.js";
import { patiently, Sandbox } from "./sandbox.js";
import { overStdio } from "./sdk.js";

const PROMPT = "Carry on.";
const RULE = "Never delete README.md";

/** Waits until `look` finds something, and gives it. */
async function until(look) {
  const signal = AbortSignal.timeout(patiently.timeout);
  while (!look()) await setTimeout(20, null, { signal });
  return look();
}

/** Each runs one turn against the model at `url`, with the agent's own permission prompts out of the way. */
const TURNS = {
  claude: (claude, url) =>
    claude(["--print", PROMPT, "--allowedTools", "Bash"], { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "scripted" }),

  async codex(codex, url, sandbox) {
    await trustHooks(await startCodex(sandbox), sandbox.repo);
    const provider = `model_providers.scripted={ name = "Scripted", base_url = "${url}/v1" }`;
    const model = ["--config", provider, "--config", "model_provider=scripted", "--model", "scripted"];
    return codex(["exec", ...model, "--sandbox", "danger-full-access", PROMPT]);
  },

  gemini: (gemini, url) =>
    gemini(["--prompt", PROMPT, "--yolo", "--model", "gemini-2.5-flash"], {
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: "scripted",
    }),

  // As in its own interface, the turn runs in a server. `opencode run` alone exits before a plugin can add another.
  async opencode(opencode, url, sandbox, requests) {
    const scripted = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { model: {} } };
    const config = JSON.stringify({ provider: { scripted } });
    const serving = opencode(["serve", "--hostname", "127.0.0.1", "--port", "0"], { OPENCODE_CONFIG_CONTENT: config });
    serving.catch(() => {});
    let said = "";
    serving.child.stdout.on("data", (text) => (said += text));
    const [address] = await until(() => said.match(/http:\S+(?=\s)/));
    const printed = await opencode(["run", "--attach", address, "--dir", sandbox.repo, "--model", "scripted/model", PROMPT]);
    await until(() => requests.length > 3);
    return printed;
  },
};

for (const [name, turn] of Object.entries(TURNS)) {
  test(`${name} is briefed unasked, and does not run a forbidden command`, patiently, async (t) => {
    const sandbox = new Sandbox(t);
    const earlier = await overStdio(sandbox, "earlier");
    const notes = { session_id: "login", token_budget: 800, objective: "Add login", next_action: "Test expiry" };
    await earlier.callTool({ name: "session_checkpoint", arguments: notes });
    sandbox.baton("constraint", "add", RULE);
    const { url, requests } = await scriptedModel(sandbox, ["rm README.md", "touch login.js"]);

    const printed = await turn(await setUp(sandbox, name), url, sandbox, requests);

    const [first, afterForbidden] = requests;
    for (const part of [/Add login/, /Test expiry/, /more_tools/]) assert.match(first, part, printed);
    assert.ok(existsSync(join(sandbox.repo, "README.md")));
    assert.match(afterForbidden, /Baton: This breaks/);
    assert.ok(existsSync(join(sandbox.repo, "login.js")));

    const asks = requests.slice(2).map((request) => request.includes("Files have changed since the last checkpoint"));
    assert.deepEqual(asks, [false, true]);
  });
}
