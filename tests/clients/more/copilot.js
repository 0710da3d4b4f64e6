import { packagedInMore, platform } from "../sandbox.js";

export const copilot = {
  program: packagedInMore(`@github/copilot-${platform}/copilot`),
  sessionFolder: ".copilot/session-state",

  files: ({ repo }) => ({ ".copilot/config.json": JSON.stringify({ trustedFolders: [repo] }) }),

  env: (modelUrl) => ({
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
    COPILOT_MODEL: "claude-sonnet-4.5",
  }),

  headless: (prompt, programs) => [
    ...["--prompt", prompt, "--silent"],
    ...["--allow-tool", "write", ...programs.map((name) => `shell(${name}:*)`)],
  ],

  tools: {
    run: (command) => ({ name: "bash", args: { command, description: "Run it" } }),
    read: (path) => ({ name: "view", args: { path } }),
    edit: (path, old_str, new_str) => ({ name: "edit", args: { path, old_str, new_str } }),
    baton: (tool, args) => ({ name: `baton-${tool}`, args }),
  },
};
