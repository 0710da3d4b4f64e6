// Running this package's programs, under the Node that runs the tests.

import { execFile } from "node:child_process";
import { join } from "node:path";

/** Gives the exit status, and what was printed. It does not block, since the test may be serving the program. */
export function run(sandbox, program, args) {
  const script = join(import.meta.dirname, "node_modules/.bin", program);
  const options = { cwd: sandbox.repo, env: { ...sandbox.env, MCP_INSPECTOR_SECRET_STORE: "memory" } };
  return new Promise((resolve) => {
    execFile(process.execPath, [script, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}
