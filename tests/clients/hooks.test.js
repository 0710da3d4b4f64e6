// What Baton says of a client's hooks is what the real client does, and the person's own hooks outlive Baton's.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { install, setUp } from "./agents.js";
import { startCodex, trustHooks } from "./codex.js";
import { BATON, patiently, Sandbox } from "./sandbox.js";

const read = (sandbox, path) => readFileSync(join(sandbox.home, path), "utf8");
const edit = (sandbox, path, change) => sandbox.write(path, change(read(sandbox, path)));

/** The check of one client by `baton doctor`, run in that client's environment. */
async function doctor(sandbox, agent, name) {
  const args = ["doctor", "--json", "--home", sandbox.env.BATON_HOME];
  const { stdout } = await agent.start(args, { program: BATON }).ended;
  return JSON.parse(stdout).checks.find((check) => check.name === name);
}

const inSettings = (path, fields) => (sandbox) =>
  edit(sandbox, path, (text) => JSON.stringify({ ...JSON.parse(text), ...fields }));

/** For each client: a way to switch its hooks off, and what the doctor's advice must name. */
const SWITCHES = [
  ["claude", /disableAllHooks/, (it) => it.write("shop/.claude/settings.json", '{"disableAllHooks": true}')],
  // One setting of the wrong type makes Claude Code skip the whole file, which only the hooks' silence shows.
  ["claude", /reports an error in its settings/, inSettings(".claude/settings.json", { cleanupPeriodDays: "x" })],
  ["codex", /features\.hooks/, (it) => it.write("shop/.codex/config.toml", "features.hooks = false\n")],
  ["gemini", /hooksConfig\.enabled/, inSettings(".gemini/settings.json", { hooksConfig: { enabled: false } })],
  ["opencode", /OPENCODE_PURE/, (_, agent) => (agent.env.OPENCODE_PURE = "1")],
];

for (const [name, advice, switchOff] of SWITCHES) {
  test(`doctor knows when ${name} runs no hook: ${advice.source}`, patiently, async (t) => {
    const sandbox = new Sandbox(t);
    const agent = await setUp(sandbox, name);
    switchOff(sandbox, agent);
    await agent.turn("Add login");

    const check = await doctor(sandbox, agent, name);
    assert.match(check.detail, /never fired\. Its newest session file could be read/);
    assert.match(check.fix, advice);
  });
}

test("Claude Code runs an adapted hook line, and doctor sees that it did", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  const claude = await setUp(sandbox, "claude");
  edit(sandbox, ".claude/settings.json", (text) => text.replace(/"([^"]* hook claude [^"]*)"/g, '"X=1 $1 || true"'));
  assert.equal(sandbox.baton("setup", "claude", "--yes").clients[0].outcome, "unchanged");
  await claude.turn("Add login");

  const check = await doctor(sandbox, claude, "claude");
  assert.match(check.detail, /They last fired .* could be read/);
  assert.equal(check.status, "ok");
});

const mine = (command) => ({ type: "command", command });
const inToml = (command) => `\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "${command}"\n`;

async function listed(codex, sandbox) {
  const [{ hooks, warnings, errors }] = (await codex("hooks/list", { cwds: [sandbox.repo] })).data;
  assert.deepEqual([...warnings, ...errors], []);
  return hooks.map((hook) => `${hook.command}: ${hook.trustStatus}`);
}

test("Codex still trusts just those of the person's hooks that it did, after undo moves them", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  await install(sandbox, "codex");
  sandbox.baton("setup", "codex", "--yes");
  const { hooks } = JSON.parse(read(sandbox, ".codex/hooks.json"));
  const save = () => sandbox.write(".codex/hooks.json", JSON.stringify({ hooks }));
  hooks.Stop.push({ hooks: [mine("later group")] });
  hooks.PreToolUse[0].hooks.push({ ...mine("same group"), statusMessage: "Checking", additionalContextLimit: 9 });
  hooks.SessionStart[0].hooks[0].command = `greet; ${hooks.SessionStart[0].hooks[0].command}`;
  Object.assign(hooks.Stop[0], { matcher: "ignored" }).hooks[0].note = "ignored";
  save();
  const codex = await startCodex(sandbox);
  await trustHooks(codex, sandbox.repo);
  hooks.Stop.push({ hooks: [mine("never reviewed")] });
  save();
  assert.deepEqual(sandbox.baton("setup", "codex", "--yes").clients[0].next_steps, []);

  sandbox.baton("setup", "codex", "--undo", "--yes");
  assert.deepEqual((await listed(codex, sandbox)).sort(), [
    "greet; true: trusted",
    "later group: trusted",
    "never reviewed: untrusted",
    "same group: trusted",
  ]);
});

test("Codex does not warn of two files, whenever the person puts hooks in config.toml", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  await install(sandbox, "codex");
  const codex = await startCodex(sandbox);
  const trustedAfter = async (...args) => {
    sandbox.baton("setup", "codex", "--yes", ...args);
    assert.ok(!existsSync(join(sandbox.home, ".codex/hooks.json")));
    return (await listed(codex, sandbox)).filter((hook) => hook.endsWith(": trusted"));
  };

  sandbox.baton("setup", "codex", "--yes");
  edit(sandbox, ".codex/config.toml", (text) => text + inToml("first"));
  await trustHooks(codex, sandbox.repo);
  assert.equal((await trustedAfter()).length, 8);

  edit(sandbox, ".codex/config.toml", (text) => text + inToml("last"));
  await trustHooks(codex, sandbox.repo);
  assert.deepEqual(await trustedAfter("--undo"), ["first: trusted", "last: trusted"]);
  const again = await trustedAfter();
  assert.ok(again.includes("first: trusted") && again.includes("last: trusted"));
});
