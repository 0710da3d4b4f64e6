// Stand-ins for coding agents: a Claude Code conversation that writes its session file and runs its hooks, and a
// `codex` for `baton continue` to start. The tests of the real window use them too.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Makes a hook wait for its answer, however busy the machine is. */
const PATIENT = "--timeout=100000";

export class Chat {
  #id = crypto.randomUUID();
  #minutesAgo = 0;
  #baton;
  #options;
  #file;

  /** `baton` is the program, and `env` has the home folder in which Claude Code is set up. */
  constructor({ baton, env }, folder) {
    const sessions = join(env.HOME, ".claude/projects", folder.replace(/[^a-zA-Z0-9]/g, "-"));
    mkdirSync(sessions, { recursive: true });
    this.#baton = baton;
    this.#options = { env, cwd: folder };
    this.#file = join(sessions, `${this.#id}.jsonl`);
  }

  /** Dates the following records this many minutes in the past. */
  minutesAgo(minutes) {
    this.#minutesAgo = minutes;
    return this;
  }

  #record(fields) {
    const timestamp = new Date(Date.now() - this.#minutesAgo * 60_000);
    const record = { cwd: this.#options.cwd, gitBranch: "main", timestamp, ...fields };
    appendFileSync(this.#file, `${JSON.stringify(record)}\n`);
    return this;
  }

  #uses(name, input, output, is_error) {
    const id = crypto.randomUUID();
    this.#record({ type: "assistant", message: { content: [{ type: "tool_use", id, name, input }] } });
    const result = { type: "tool_result", tool_use_id: id, content: output, is_error };
    return this.#record({ type: "user", message: { content: [result] } });
  }

  /** The arguments with which `execFileSync` runs a hook. */
  #hook(moment, hook_event_name) {
    const { cwd } = this.#options;
    const input = JSON.stringify({ session_id: this.#id, transcript_path: this.#file, cwd, hook_event_name });
    return [this.#baton, ["hook", "claude", moment, PATIENT], { ...this.#options, input }];
  }

  /** Records a request, with no hook. */
  asks = (text) => this.#record({ type: "user", promptSource: "typed", message: { content: text } });

  /** Records a request and runs the prompt hook, so that Baton takes this process for the client. */
  isPrompted(text) {
    execFileSync(...this.asks(text).#hook("prompt", "UserPromptSubmit"));
    return this;
  }

  /** Like `isPrompted`, from a process of its own, which is returned. It ends when this process does. */
  async isPromptedInOwnProcess(text) {
    const hook = JSON.stringify(this.asks(text).#hook("prompt", "UserPromptSubmit"));
    const script = `child_process.execFileSync(...${hook}); console.log(); process.stdin.resume()`;
    const client = spawn(process.execPath, ["-e", script], { stdio: ["pipe", "pipe", "inherit"] });
    await once(client.stdout, "data");
    return client;
  }

  edits = (file) => this.#uses("Write", { file_path: join(this.#options.cwd, file) }, "Written.", false);
  runs = (command, status) =>
    this.#uses("Bash", { command }, status ? `Exit code ${status}\n1 failed` : "ok", status !== 0);
  plans = (...todos) =>
    this.#uses("TodoWrite", { todos: todos.map((content) => ({ content, status: "pending" })) }, "", false);
  says = (text, stop_reason) =>
    this.#record({ type: "assistant", message: { content: [{ type: "text", text }], stop_reason } });
  finishes = (text) => this.says(text, "end_turn");
  hitsRateLimit = () =>
    this.#record({
      type: "assistant",
      isApiErrorMessage: true,
      error: "rate_limit",
      message: { content: [] },
    });
}

/** Makes a git repository with one commit, and gives its path. */
export function repository({ env }, name, branch = "main") {
  const cwd = join(env.HOME, name);
  const git = (...words) => execFileSync("git", words, { cwd, env });
  mkdirSync(cwd);
  git("init", "--quiet", "--initial-branch", branch);
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  git(...author, "commit", "--quiet", "--allow-empty", "-m", name);
  return cwd;
}

/**
 * Puts a `codex` in the folder `bin`. It writes its folder to `codex.log` in the home folder, begins a turn, and runs
 * until that file is deleted.
 */
export function installCodex({ baton }, bin) {
  const script = `#!${process.execPath}
    const [fs, log] = [require("node:fs"), process.env.HOME + "/codex.log"];
    fs.writeFileSync(log, process.cwd());
    for (const [moment, hook_event_name] of [["start", "SessionStart"], ["prompt", "UserPromptSubmit"]]) {
      const input = JSON.stringify({ session_id: String(process.pid), hook_event_name });
      require("node:child_process").execFileSync(${JSON.stringify(baton)}, ["hook", "codex", moment, "${PATIENT}"], { input });
    }
    setInterval(() => fs.existsSync(log) || process.exit(), 100);`;
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, "codex"), script, { mode: 0o755 });
}
