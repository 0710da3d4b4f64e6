// Each real agent is cut off in mid-turn, having never called Baton, and an agent of another make is briefed.

import assert from "node:assert/strict";
import { test } from "node:test";

import { setUp } from "./agents.js";
import { BRIEF, CLIENTS, clientsWith, pairs, TRACES } from "./capabilities.js";
import { RATE_LIMIT, STALL } from "./model.js";
import { patiently, Sandbox, until } from "./sandbox.js";
import { assertBriefed, CHECK, commitProject, LAST_WORDS, PROGRAMS, TASK, unfinishedWork } from "./shop.js";

/** Sets up two agents in a project, and gives them with the sandbox. */
async function twoAgents(t, first, second) {
  const sandbox = new Sandbox(t);
  commitProject(sandbox);
  return [sandbox, await setUp(sandbox, first), await setUp(sandbox, second)];
}

for (const [name, next] of pairs(clientsWith(TRACES), clientsWith(BRIEF), 0)) {
  test(`${name} is stopped by a rate limit, and ${next} is told what it was doing`, patiently, async (t) => {
    const [sandbox, agent, successor] = await twoAgents(t, name, next);
    const { status, printed } = await agent.turn(TASK, [...unfinishedWork(sandbox, agent), RATE_LIMIT], PROGRAMS);
    assert.equal(status, 1, printed);

    const [first] = (await successor.turn("Carry on.")).requests;

    assertBriefed(first);
    if (!CLIENTS[name].hidesRateLimit) assert.match(first, /stopped by a rate limit/);
  });
}

for (const [name, next] of pairs(clientsWith(TRACES), clientsWith(BRIEF), -1)) {
  test(`${name} is killed, and ${next} is told what it was doing`, patiently, async (t) => {
    const [sandbox, agent, successor] = await twoAgents(t, name, next);
    // The pipe hides the test's exit status.
    const work = unfinishedWork(sandbox, agent, `${CHECK} | tail -n 20`);
    const kill = await agent.stallInTurn(TASK, [...work, STALL], PROGRAMS);
    await until(() => agent.hasSaved(LAST_WORDS));
    await kill();

    const [first] = (await successor.turn("Carry on.")).requests;

    assertBriefed(first);
  });
}
