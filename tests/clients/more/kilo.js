import { opencode } from "../agents/opencode.js";
import { packagedInMore, platform } from "../sandbox.js";

/** Kilo is a fork of OpenCode, with the same tools and settings under its own name. */
export const kilo = {
  ...opencode,
  program: packagedInMore(`@kilocode/cli-${platform}/bin/kilo`),
  sessionFolder: ".local/share/kilo",

  env: (modelUrl) => ({
    ...Object.fromEntries(
      Object.entries(opencode.env(modelUrl)).map(([name, value]) => [name.replace("OPENCODE", "KILO"), value]),
    ),
    KILO_TELEMETRY_LEVEL: "off",
  }),

  // Kilo asks before most commands, and has no option that allows only some.
  headless: (prompt, programs) => ["run", ...(programs.length > 0 ? ["--auto"] : []), prompt],
};
