import { installed } from "../sandbox.js";

export const gemini = {
  program: installed("gemini"),
  sessionFolder: ".gemini/tmp",

  files: ({ repo }) => ({
    ".gemini/trustedFolders.json": JSON.stringify({ [repo]: "TRUST_FOLDER" }),
    ".gemini/settings.json": JSON.stringify({
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      model: { name: "gemini-2.5-flash" },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
    }),
  }),

  env: (modelUrl) => ({ GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_API_KEY: "scripted", GEMINI_CLI_NO_RELAUNCH: "true" }),

  serverList: { connected: /baton: .* Connected$/m, empty: /No MCP servers configured/ },

  // Headless, it leaves no word of why it stopped.
  hidesRateLimit: true,

  headless: (prompt, programs) => [
    ...["--prompt", prompt],
    ...["replace", ...programs.map((name) => `run_shell_command(${name})`)].flatMap((tool) => [
      "--allowed-tools",
      tool,
    ]),
  ],

  tools: {
    run: (command) => ({ name: "run_shell_command", args: { command } }),
    read: (file_path) => ({ name: "read_file", args: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      name: "replace",
      args: { file_path, old_string, new_string, instruction: "Change one line." },
    }),
    // Gemini CLI adds this argument to every tool's schema, and passes it on.
    baton: (tool, args) => ({ name: `mcp_baton_${tool}`, args: { ...args, wait_for_previous: true } }),
  },
};
