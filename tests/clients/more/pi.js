import { packagedInMore } from "../sandbox.js";

export const pi = {
  program: packagedInMore(".bin/pi"),
  needs: { node: packagedInMore(".bin/node") },
  sessionFolder: ".pi/agent/sessions",

  files: (_, modelUrl) => ({
    ".pi/agent/models.json": JSON.stringify({
      providers: {
        scripted: {
          baseUrl: `${modelUrl}/v1`,
          api: "openai-completions",
          apiKey: "scripted",
          models: [{ id: "model" }],
        },
      },
    }),
    ".pi/agent/settings.json": JSON.stringify({
      defaultProvider: "scripted",
      defaultModel: "model",
      retry: { baseDelayMs: 1 },
    }),
  }),

  env: () => ({ PI_OFFLINE: "1" }),

  serverList: { connected: /baton.*connected/, empty: /No MCP servers configured/ },

  // Pi never asks before an edit or a command.
  headless: (prompt) => ["--print", prompt],

  tools: {
    run: (command) => ({ name: "bash", args: { command } }),
    read: (path) => ({ name: "read", args: { path } }),
    edit: (path, oldText, newText) => ({ name: "edit", args: { path, edits: [{ oldText, newText }] } }),
    baton: (tool, args) => ({ name: `mcp__baton__${tool}`, args }),
  },
};
