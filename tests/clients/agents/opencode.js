import { packaged, platform } from "../sandbox.js";

export const opencode = {
  // Its launcher needs an install script, so the program is run directly.
  program: packaged(`opencode-${platform}/bin/opencode`),
  sessionFolder: ".local/share/opencode",

  files: () => ({}),

  env: (modelUrl) => ({
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: "scripted/model",
      provider: {
        scripted: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${modelUrl}/v1` }, models: { model: {} } },
      },
    }),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    // It would otherwise wait to install a library for plugins, which Baton's does not use.
    npm_config_offline: "true",
  }),

  serverList: { connected: /baton \S*connected/, empty: /No MCP servers configured/ },

  // OpenCode allows edits and commands unless it is told otherwise.
  headless: (prompt) => ["run", prompt],

  tools: {
    run: (command) => ({ name: "bash", args: { command } }),
    read: (filePath) => ({ name: "read", args: { filePath } }),
    edit: (filePath, oldString, newString) => ({ name: "edit", args: { filePath, oldString, newString } }),
    baton: (tool, args) => ({ name: `baton_${tool}`, args }),
  },
};
