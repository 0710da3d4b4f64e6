// `baton continue` starts each real agent in a terminal, on a machine where `baton setup` has never been run.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { install } from "./agents.js";
import { CLIENTS, clientsWith, CONTINUE, pairs, TRACES } from "./capabilities.js";
import { RATE_LIMIT, STALL } from "./model.js";
import { BATON, killGroup, patiently, Sandbox } from "./sandbox.js";
import { assertBriefed, commitProject, PROGRAMS, TASK, unfinishedWork } from "./shop.js";

/** Runs `baton continue` in a terminal that `script` provides. Gives a promise that it has ended, with its output. */
function continueInTerminal(sandbox, agent, name) {
  const pidFile = join(sandbox.home, "../pid");
  Object.assign(agent.env, { BATON, BATON_HOME: sandbox.env.BATON_HOME, PID_FILE: pidFile });
  const line = `echo $$ > "$PID_FILE"; stty cols 120 rows 40; exec "$BATON" continue ${name}`;
  const { child, ended } = agent.start(["--quiet", "--command", line, "/dev/null"], {
    program: "script",
    stdin: "pipe",
  });
  sandbox.defer(() => CLIENTS[name].afterTerminal?.(sandbox));
  // The terminal has a process group of its own.
  sandbox.defer(() => {
    if (child.exitCode === null) killGroup(Number(readFileSync(pidFile, "utf8")));
    return ended;
  });
  return ended;
}

for (const [stopped, name] of pairs(clientsWith(TRACES), clientsWith(CONTINUE), 1)) {
  test(`baton continue ${name} hands over what ${stopped} left, with no question asked`, patiently, async (t) => {
    const sandbox = new Sandbox(t);
    commitProject(sandbox);
    const agent = await install(sandbox, stopped);
    await agent.turn(TASK, [...unfinishedWork(sandbox, agent), RATE_LIMIT], PROGRAMS);
    const successor = await install(sandbox, name);
    const { requests, stalled } = successor.model.play([STALL]);

    const early = await Promise.race([stalled.then(() => null), continueInTerminal(sandbox, successor, name)]);

    assert.equal(early, null);
    assertBriefed(requests[0]);
    assert.match(requests[0], /Baton is handing you unfinished work/);
  });
}
