// The real coding agents, with no sign-in, no telemetry, and nothing to reach but this machine.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";

import { installed, packaged } from "./sandbox.js";

const platform = `${process.platform}-${process.arch}`;

// The launchers of two of them need an install script, so their programs are run directly.
const AGENTS = {
  claude: {
    program: packaged(`@anthropic-ai/claude-code-${platform}/claude`),
    env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_AUTOUPDATER: "1", DISABLE_TELEMETRY: "1" },
    files: ({ repo }) => ({ ".claude.json": JSON.stringify({ projects: { [repo]: { hasTrustDialogAccepted: true } } }) }),
  },
  codex: {
    program: installed("codex"),
    files: () => ({ ".codex/config.toml": "check_for_update_on_startup = false\n\n[analytics]\nenabled = false\n" }),
  },
  gemini: {
    program: installed("gemini"),
    env: { GEMINI_CLI_NO_RELAUNCH: "true" },
    files: ({ repo }) => ({
      ".gemini/trustedFolders.json": JSON.stringify({ [repo]: "TRUST_FOLDER" }),
      ".gemini/settings.json": JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      }),
    }),
  },
  opencode: {
    program: packaged(`opencode-${platform}/bin/opencode`),
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      // It would otherwise wait to install a library for plugins, which Baton's does not use.
      npm_config_offline: "true",
    },
    files: () => ({}),
  },
};

/** Gives the sandbox an agent as a person would have it, and runs `baton setup` for it. */
export async function setUp(sandbox, name) {
  const { program, env: quiet, files } = AGENTS[name];
  for (const [path, text] of Object.entries(files(sandbox))) sandbox.write(path, text);
  sandbox.baton("setup", name, "--yes");

  // Only what set-up wrote leads to the data folder.
  const { PATH, HOME, DBUS_SESSION_BUS_ADDRESS } = sandbox.env;
  const env = { PATH, HOME, DBUS_SESSION_BUS_ADDRESS, NO_COLOR: "1", ...quiet, ...(await deadEnd(sandbox)) };
  env.TMPDIR = sandbox.folder("../tmp");
  // On a busy machine a hook would otherwise give up, and let the action through.
  env.BATON_HOOK_TIMEOUT = "60000";

  /** Runs it in the repository, and gives all that it printed. The promise has the process as `child`. */
  return (args, variables = {}) => {
    const options = { cwd: sandbox.repo, env: { ...env, PWD: sandbox.repo, ...variables } };
    const running = promisify(execFile)(program, args, options);
    const { child } = running;
    child.stdin.end();
    sandbox.defer(() => {
      child.kill();
      return running.catch(() => {});
    });
    const printed = running.then(({ stdout, stderr }) => stdout + stderr);
    return Object.assign(printed, { child });
  };
}

/** Variables that name a proxy which refuses everything, so that an agent reaches nothing beyond this machine. */
export async function deadEnd(sandbox) {
  const server = createServer((_, response) => response.writeHead(403).end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  sandbox.defer(() => server.close());
  const proxy = `http://127.0.0.1:${server.address().port}`;
  return { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ALL_PROXY: proxy, NO_PROXY: "127.0.0.1,localhost" };
}
