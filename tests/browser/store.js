// A real store in a folder of its own, reached through the real `baton`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

assert(process.env.BATON, "Start this through tests/browser/run.");

/** The variables by which `baton` knows that it is in an agent's shell. */
const SHELLS = { claude: { CLAUDECODE: "1" }, codex: { CODEX_SANDBOX: "1" }, person: {} };

export class Store {
  /** It stands in for the home folder. */
  folder = realpathSync(mkdtempSync(join(tmpdir(), "baton-")));
  // Nothing else is inherited, and the bus is not there, so the person's own keychain and agents are out of reach.
  #env = {
    PATH: "/usr/bin:/bin",
    HOME: this.folder,
    BATON_HOME: join(this.folder, "data"),
    BATON_MOUNT_DIR: join(this.folder, "media"),
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.folder}/no-bus`,
  };

  /** Filled by `baton demo`. */
  static demo() {
    const store = new Store();
    store.#env.BATON_HOME = store.baton(["demo", "--keep", join(store.folder, "demo")]).home;
    return store;
  }

  /** What a stand-in for a coding agent needs in order to use this store. */
  get machine() {
    return { baton: process.env.BATON, env: this.#env };
  }

  /** Runs a command, and gives its JSON. */
  baton(words, { as = "person", cwd = this.folder, input, variables } = {}) {
    const env = { ...this.#env, ...SHELLS[as], ...variables };
    const output = execFileSync(process.env.BATON, ["--json", ...words], {
      env,
      cwd,
      input,
      maxBuffer: 1 << 26,
      stdio: "pipe",
    });
    return JSON.parse(output);
  }

  call(operation, input = {}, options = {}) {
    return this.baton(["call", operation, JSON.stringify(input)], options);
  }

  /** Makes a folder, and gives its path. */
  directory(name) {
    mkdirSync(join(this.folder, name), { recursive: true });
    return join(this.folder, name);
  }

  remove() {
    this.baton(["stop"]);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
