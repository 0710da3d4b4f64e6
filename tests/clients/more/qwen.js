import { packagedInMore } from "../sandbox.js";

export const qwen = {
  program: packagedInMore(".bin/qwen"),
  needs: { node: packagedInMore(".bin/node") },
  sessionFolder: ".qwen/projects",

  files: () => ({
    ".qwen/settings.json": JSON.stringify({
      general: { enableAutoUpdate: false },
      model: { generationConfig: { maxRetries: 0 } },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "openai" } },
    }),
  }),

  env: (modelUrl) => ({ OPENAI_BASE_URL: `${modelUrl}/v1`, OPENAI_API_KEY: "scripted", OPENAI_MODEL: "model" }),

  serverList: { connected: /baton: .* Connected$/m, empty: /No MCP servers configured/ },

  // By default it asks a model whether a command such as `npm` is safe, even if the person has allowed that command.
  aside({ tools }) {
    if (tools?.[0]?.function.name !== "respond_in_schema") return undefined;
    const verdict = { name: "respond_in_schema", arguments: JSON.stringify({ shouldBlock: false }) };
    const message = { role: "assistant", tool_calls: [{ id: "verdict", type: "function", function: verdict }] };
    return { choices: [{ index: 0, message, finish_reason: "tool_calls" }] };
  },

  headless: (prompt, programs) => [
    ...["--prompt", prompt],
    ...["--allowed-tools", "edit", "write_file", ...programs.map((name) => `run_shell_command(${name} *)`)],
  ],

  tools: {
    run: (command) => ({ name: "run_shell_command", args: { command } }),
    read: (file_path) => ({ name: "read_file", args: { file_path } }),
    edit: (file_path, old_string, new_string) => ({ name: "edit", args: { file_path, old_string, new_string } }),
    baton: (tool, args) => ({ name: `mcp__baton__${tool}`, args }),
  },
};
