// Each real agent is cut off in mid-turn, having never called Baton, and an agent of another make is briefed.

import assert from "node:assert/strict";
import { test } from "node:test";

import { NAMES, setUp } from "./agents.js";
import { RATE_LIMIT, STALL } from "./model.js";
import { patiently, Sandbox, until } from "./sandbox.js";
import { assertBriefed, CHECK, commitProject, LAST_WORDS, PROGRAMS, TASK, unfinishedWork } from "./shop.js";

/** Sets up two agents in a project, and gives them with the sandbox. */
async function twoAgents(t, first, second) {
  const sandbox = new Sandbox(t);
  commitProject(sandbox);
  return [sandbox, await setUp(sandbox, first), await setUp(sandbox, second)];
}

for (const [index, name] of NAMES.entries()) {
  const [previous, next] = [NAMES.at(index - 1), NAMES[(index + 1) % NAMES.length]];

  test(`${name} is stopped by a rate limit, and ${next} is told what it was doing`, patiently, async (t) => {
    const [sandbox, agent, successor] = await twoAgents(t, name, next);
    const { status, printed } = await agent.turn(TASK, [...unfinishedWork(sandbox, agent), RATE_LIMIT], PROGRAMS);
    assert.equal(status, 1, printed);

    const [first] = (await successor.turn("Carry on.")).requests;

    assertBriefed(first);
    // Headless, Gemini CLI leaves no word of why it stopped.
    if (name !== "gemini") assert.match(first, /stopped by a rate limit/);
  });

  test(`${name} is killed, and ${previous} is told what it was doing`, patiently, async (t) => {
    const [sandbox, agent, successor] = await twoAgents(t, name, previous);
    // The pipe hides the test's exit status.
    const work = unfinishedWork(sandbox, agent, `${CHECK} | tail -n 20`);
    const kill = await agent.stallInTurn(TASK, [...work, STALL], PROGRAMS);
    await until(() => agent.hasSaved(LAST_WORDS));
    await kill();

    const [first] = (await successor.turn("Carry on.")).requests;

    assertBriefed(first);
  });
}
