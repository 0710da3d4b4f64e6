import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { ListTasksRequest, SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";

import { patiently, Sandbox } from "./sandbox.js";

test("the A2A SDK, with a key, writes checkpoints and reads the head", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  const { key, key_id } = sandbox.baton("agent", "add", "planner");
  const client = await new ClientFactory().createFromUrl(sandbox.baton("status").url);
  const keyed = { serviceParameters: { Authorization: `Bearer ${key}` } };
  const send = (data) => {
    const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ data }] };
    return client.sendMessage(SendMessageRequest.fromJSON({ message }), keyed);
  };

  const first = await send({ operation: "create_record", objective: "Add login", pendingWork: ["Draw the form"] });
  const second = await send({
    operation: "create_record",
    parentRecordId: first.contextId,
    supersedesRecordId: first.id,
    criteria: { completedWork: ["Drew the form"], pendingWork: ["Test expiry"] },
  });
  assert.equal(second.status.state, TaskState.TASK_STATE_COMPLETED);
  assert.equal(second.metadata.keyId, key_id);

  const reply = await send({ operation: "get_heads", parentRecordId: first.contextId });
  const heads = reply.parts[0].content.value.heads.map((head) => [head.checkpointId, head.objective, head.pendingWork]);
  assert.deepEqual(heads, [[second.id, "Add login", ["Test expiry"]]]);

  const { tasks } = await client.listTasks(ListTasksRequest.fromJSON({ contextId: first.contextId }), keyed);
  const lineage = tasks.map(({ id, metadata }) => [id, metadata.superseded]);
  assert.deepEqual(lineage, [
    [second.id, false],
    [first.id, true],
  ]);
  assert.deepEqual((await client.getTask({ id: first.id }, keyed)).metadata.supersededBy, [second.id]);

  await assert.rejects(client.getTask({ id: "cp_nothing" }, keyed), { name: /TaskNotFound/ });
  await assert.rejects(client.getTask({ id: first.id }), /401/);
});
