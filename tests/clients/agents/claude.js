import { packaged, platform } from "../sandbox.js";

export const claude = {
  // Its launcher needs an install script, so the program is run directly.
  program: packaged(`@anthropic-ai/claude-code-${platform}/claude`),
  sessionFolder: ".claude/projects",

  files: ({ repo }) => ({
    ".claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: ["scripted"] },
      projects: { [repo]: { hasTrustDialogAccepted: true } },
    }),
  }),

  env: (modelUrl) => ({
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: "scripted",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
    // On a busy machine, the first request would otherwise not wait for Baton's server.
    MCP_CONNECT_TIMEOUT_MS: "60000",
    MCP_CONNECTION_NONBLOCKING: "false",
  }),

  serverList: { connected: /^baton: .* Connected$/m, empty: /No MCP servers configured/ },

  headless: (prompt, programs) => [
    ...["--print", prompt],
    ...["--allowedTools", "Edit", ...programs.map((name) => `Bash(${name} *)`)],
  ],

  tools: {
    run: (command) => ({ name: "Bash", args: { command } }),
    read: (file_path) => ({ name: "Read", args: { file_path } }),
    edit: (file_path, old_string, new_string) => ({ name: "Edit", args: { file_path, old_string, new_string } }),
    baton: (tool, args) => ({ name: `mcp__baton__${tool}`, args }),
  },
};
