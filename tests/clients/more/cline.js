import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";

import { freePort, killGroup, packagedInMore, platform, until } from "../sandbox.js";

export const cline = {
  // Its launcher needs an install script, so the program is run directly.
  program: packagedInMore(`@cline/cli-${platform}/bin/cline`),
  sessionFolder: ".cline/data/sessions",

  files: (_, modelUrl) => ({
    ".cline/data/settings/providers.json": JSON.stringify({
      version: 1,
      lastUsedProvider: "openai-compatible",
      providers: {
        "openai-compatible": {
          settings: { provider: "openai-compatible", apiKey: "scripted", model: "model", baseUrl: `${modelUrl}/v1` },
          updatedAt: new Date().toISOString(),
        },
      },
    }),
    ".cline/data/settings/global-settings.json": JSON.stringify({ telemetryOptOut: true, autoUpdateEnabled: false }),
  }),

  env: async () => ({ CLINE_HUB_PORT: await freePort() }),

  // In a terminal, Cline starts a server that outlives it.
  async afterTerminal({ home }) {
    const file = join(home, ".cline/data/locks/hub/production.json");
    await until(() => existsSync(file));
    killGroup(JSON.parse(readFileSync(file, "utf8")).pid);
  },

  // Unattended, it goes on until the model gives its answer through this tool, and prints each step on the way.
  answer: (summary) => ({ call: { name: "submit_and_exit", args: { summary, verified: true } } }),
  answerIn: (printed) => stripVTControlCharacters(printed).trim().split("Submission recorded (verified): ").at(-1),

  // Cline allows edits and commands unless it is told otherwise.
  headless: (prompt) => [prompt],

  tools: {
    run: (command) => ({ name: "run_commands", args: { commands: [command] } }),
    read: (path) => ({ name: "read_files", args: { files: [{ path }] } }),
    edit: (path, old_text, new_text) => ({ name: "editor", args: { path, old_text, new_text } }),
    baton: (tool, args) => ({ name: `baton__${tool}`, args }),
  },
};
