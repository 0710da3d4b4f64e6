import { startCodex, trustHooks } from "../codex.js";
import { installed } from "../sandbox.js";

/** Codex's default model calls every tool from JavaScript. */
const fromJavaScript = (tool, input) => ({
  name: "exec",
  args: `text(await tools.${tool}(${JSON.stringify(input)}));`,
});

const run = (cmd) => fromJavaScript("exec_command", { cmd, login: false, yield_time_ms: 30_000 });

export const codex = {
  program: installed("codex"),
  sessionFolder: ".codex/sessions",

  files: ({ repo }, modelUrl) => ({
    ".codex/config.toml": [
      "check_for_update_on_startup = false",
      // On a busy machine, the first request would otherwise not wait for Baton's server.
      "mcp_optional_startup_grace_ms = 60000",
      'model_provider = "scripted"',
      `model_providers.scripted = { name = "Scripted", base_url = "${modelUrl}/v1" }`,
      // In a terminal, Codex would otherwise leave a server and an updater running.
      "[features]\ndaemon_auto_start = false",
      "[analytics]\nenabled = false",
      `[projects.${JSON.stringify(repo)}]\ntrust_level = "trusted"\n`,
    ].join("\n"),
  }),

  env: () => ({}),

  afterSetUp: async (sandbox) => trustHooks(await startCodex(sandbox), sandbox.repo),

  // Its sandbox lets no command write in `.git`.
  discard: "rm README.md",

  headless: (prompt) => ["exec", "--sandbox", "workspace-write", prompt],

  tools: {
    run,
    read: (path) => run(`cat ${path}`),
    edit: (path, line, newLine) =>
      fromJavaScript(
        "apply_patch",
        `*** Begin Patch\n*** Update File: ${path}\n@@\n-${line}\n+${newLine}\n*** End Patch`,
      ),
    baton: (tool, args) => fromJavaScript(`mcp__baton__${tool}`, args),
  },
};
