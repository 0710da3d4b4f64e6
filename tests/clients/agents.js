// The real coding agents, with a scripted model, no sign-in, no telemetry, and nothing to reach but this machine.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";

import { CLIENTS } from "./capabilities.js";
import { scriptedModel } from "./model.js";
import { deadEnd, killGroup } from "./sandbox.js";

class Agent {
  #sandbox;
  #client;

  constructor(sandbox, client, model, env) {
    this.#sandbox = sandbox;
    this.#client = client;
    this.model = model;
    this.env = env;
    /** Each gives the call that the model makes to use one of the agent's tools. */
    this.tools = client.tools;
  }

  /**
   * Starts the agent, or another program in its environment, in the repository. Gives the `child`, a promise that it
   * has `ended` with its status and output, and `kill`, which is `kill -9`.
   */
  start(args, { program = this.#client.program, stdin = "ignore" } = {}) {
    // A process group of its own lets one signal reach the program behind a launcher.
    const options = { cwd: this.#sandbox.repo, env: this.env, detached: true, stdio: [stdin, "pipe", "pipe"] };
    const child = spawn(program, args, options);
    let [stdout, stderr] = ["", ""];
    child.stdout.on("data", (text) => (stdout += text));
    child.stderr.on("data", (text) => (stderr += text));
    const ended = once(child, "close").then(([status]) => ({ status, stdout, printed: stdout + stderr }));
    // What it leaves running, such as a late hook, could start a daemon after the test has stopped the last one.
    child.once("exit", () => killGroup(child.pid));
    function kill() {
      child.kill("SIGKILL");
      return ended;
    }
    this.#sandbox.defer(kill);
    return { child, ended, kill };
  }

  /** Runs the agent with these arguments, and gives all that it printed. */
  async run(...args) {
    return (await this.start(args).ended).printed;
  }

  /** Runs one headless turn, in which the person allows edits and the named `programs`, and nothing else. */
  async turn(prompt, script = [], programs = []) {
    const { requests } = this.model.play(script);
    return { requests, ...(await this.start(this.#client.headless(prompt, programs)).ended) };
  }

  /** Runs such a turn up to the `STALL` in its script, and gives the function that kills the agent. */
  async stallInTurn(prompt, script, programs = []) {
    const { stalled } = this.model.play(script);
    const { ended, kill } = this.start(this.#client.headless(prompt, programs));
    const early = await Promise.race([stalled.then(() => null), ended]);
    if (early) throw new Error(`The agent ended before its model stalled:\n${early.printed}`);
    return kill;
  }

  /** Whether the agent has written `text` to one of its session files. */
  hasSaved(text) {
    const folder = join(this.#sandbox.home, this.#client.sessionFolder);
    const files = readdirSync(folder, { recursive: true }).filter((name) => /\.(jsonl?|db|db-wal)$/.test(name));
    return files.some((name) => readFileSync(join(folder, name)).includes(text));
  }
}

/** Gives the sandbox an agent as a person would have it before they had heard of Baton. */
export async function install(sandbox, name) {
  const client = CLIENTS[name];
  const model = await scriptedModel(sandbox, client);
  for (const [path, text] of Object.entries(client.files(sandbox, model.url))) sandbox.write(path, text);
  const programs = sandbox.folder("../bin");
  for (const [command, program] of Object.entries({ [name]: client.program, ...client.needs })) {
    if (!existsSync(join(programs, command))) symlinkSync(program, join(programs, command));
  }

  // There is no BATON_HOME: only what set-up wrote leads to the data folder.
  const { PATH, HOME, DBUS_SESSION_BUS_ADDRESS } = sandbox.env;
  return new Agent(sandbox, client, model, {
    PATH: `${programs}${delimiter}${PATH}`,
    HOME,
    DBUS_SESSION_BUS_ADDRESS,
    PWD: sandbox.repo,
    TMPDIR: sandbox.folder("../tmp"),
    TERM: "xterm-256color",
    NO_COLOR: "1",
    // On a busy machine a hook would otherwise give up, and let the action through.
    BATON_HOOK_TIMEOUT: "60000",
    ...(await client.env(model.url)),
    ...(await deadEnd(sandbox)),
  });
}

/** Installs an agent, runs `baton setup` for it, and does what set-up asks of the person. */
export async function setUp(sandbox, name) {
  const agent = await install(sandbox, name);
  sandbox.baton("setup", name, "--yes");
  // A client allows a hook ten seconds, and on a busy machine the daemon's first start can take much of that.
  sandbox.baton("call", "status", "{}");
  await CLIENTS[name].afterSetUp?.(sandbox);
  return agent;
}
