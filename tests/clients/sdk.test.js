import assert from "node:assert/strict";
import { test } from "node:test";

import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

import { patiently, Sandbox } from "./sandbox.js";
import { overHttp, overStdio } from "./sdk.js";

const notes = {
  session_id: "login",
  token_budget: 800,
  objective: "Add login",
  pending_work: ["Test expiry"],
  completed_work: ["Drew the form", { text: "Wrote the manual", evidence: ["file:README.md"] }],
};

async function call(client, name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, result.content[0].text);
  return result.structuredContent ?? result.content[0].text;
}

for (const [transport, connect] of Object.entries({ stdio: overStdio, HTTP: overHttp })) {
  test(`the SDK lists and calls tools over ${transport}`, patiently, async (t) => {
    const client = await connect(new Sandbox(t), "claude");
    assert.equal(client.getServerVersion().name, "baton");
    assert.match(client.getInstructions(), /resume/);
    await client.ping();

    const { tools } = await client.listTools();
    const ajv = new AjvJsonSchemaValidator();
    const validators = new Map(tools.map((tool) => [tool.name, ajv.getValidator(tool.inputSchema)]));
    assert.ok(validators.get("session_checkpoint")(notes).valid);
    assert.ok(!validators.get("session_checkpoint")({ session_id: "login" }).valid);

    const state = { step: 3, words: ["用户", null] };
    await call(client, "save_session", { session_id: "login", state });
    const saved = await call(client, "session_checkpoint", notes);
    assert.deepEqual((await call(client, "get_session", { session_id: "login" })).state, state);
    const brief = await call(client, "resume", { token_budget: 300 });
    assert.match(brief, new RegExp(`Add login.*Test expiry.*${saved.work_id}`, "s"));

    const refused = await client.callTool({ name: "session_checkpoint", arguments: { session_id: "login" } });
    assert.equal(refused.isError, true);
    assert.match(refused.content[0].text, /^INVALID_ARGUMENT: .*token_budget/);
  });
}

test("a handoff made over stdio is accepted over HTTP", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  const [claude, ci] = [await overStdio(sandbox, "claude"), await overHttp(sandbox, "ci")];
  await call(claude, "session_checkpoint", notes);
  const { handoff_id } = await call(claude, "create_handoff", { session_id: "login", target_agent: "ci" });

  assert.equal((await call(ci, "accept_handoff", { handoff_id })).verified, true);
  assert.match(await call(ci, "resume", {}), /Test expiry/);
});

test("the SDK cannot connect with a wrong key", patiently, async (t) => {
  await assert.rejects(overHttp(new Sandbox(t), "ci", "made-up"), { code: 401 });
});
