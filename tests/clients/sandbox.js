// A machine of its own for one test: scratch HOME and BATON_HOME, a git repository, and no keychain.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const here = dirname(fileURLToPath(import.meta.url));
const target = resolve(here, "../..", process.env.CARGO_TARGET_DIR ?? "target");

export const BATON = resolve(process.env.BATON ?? join(target, "debug/baton"));

/** A program that one of this package's dependencies provides. */
export const installed = (program) => join(here, "node_modules/.bin", program);

/** A file of one of those dependencies. */
export const packaged = (path) => join(here, "node_modules", path);

/** A file of one of the packages in `more/`, which CI does not install. */
export const packagedInMore = (path) => join(here, "more/node_modules", path);

/** How npm names the packages that hold a program for this machine. */
export const platform = `${process.platform}-${process.arch}`;

/** Only ends a hang. */
export const patiently = { timeout: 300_000 };

/** Waits until `look` finds something, and gives it. */
export async function until(look) {
  const signal = AbortSignal.timeout(patiently.timeout);
  while (!look()) await setTimeout(50, null, { signal });
  return look();
}

/** `kill -9` of whatever is left of a process group that a test started. */
export function killGroup(leader) {
  try {
    process.kill(-leader, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

export class Sandbox {
  #endings = [];

  constructor(test) {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "baton-")));
    this.home = join(root, "home");
    this.repo = join(this.home, "shop");
    this.env = {
      PATH: process.env.PATH,
      HOME: this.home,
      BATON_HOME: join(root, "data"),
      // Nothing listens here, so the developer's own keychain is never found.
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(root, "bus")}`,
    };
    this.write("../data/config.toml", "port = 0\n");
    this.write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
    this.write("shop/README.md", "# Shop\n");
    this.run("git", "init");
    this.run("git", "add", "--all");
    this.run("git", "commit", "--message", "Start");

    this.defer(() => rmSync(root, { recursive: true, maxRetries: 5 }));
    this.defer(() => this.run(BATON, "stop"));
    test.after(async () => {
      for (const end of this.#endings.reverse()) await end();
    });
  }

  /** Runs `end` when the test is over, before the daemon is stopped. */
  defer(end) {
    this.#endings.push(end);
  }

  /** Makes a folder, at a path from the home folder. */
  folder(path) {
    const folder = join(this.home, path);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Writes a file, at a path from the home folder. */
  write(path, text) {
    this.folder(dirname(path));
    writeFileSync(join(this.home, path), text);
  }

  /** Runs a program in the repository, and gives what it printed. */
  run(program, ...args) {
    return execFileSync(program, args, { cwd: this.repo, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  /** Runs `baton --json`, as the person. */
  baton(...args) {
    return JSON.parse(this.run(BATON, ...args, "--json"));
  }
}

/** Variables that name a proxy which refuses everything, so that an agent reaches nothing beyond this machine. */
export async function deadEnd(sandbox) {
  const server = createServer((_, response) => response.writeHead(403).end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  sandbox.defer(() => server.close());
  const proxy = `http://127.0.0.1:${server.address().port}`;
  return { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ALL_PROXY: proxy, NO_PROXY: "127.0.0.1,localhost" };
}

/** A loopback port that nothing listens on just now. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
