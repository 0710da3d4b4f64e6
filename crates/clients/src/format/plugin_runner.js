import { execFile } from "node:child_process";

const [program, ...words] = HOOK_COMMAND;

// What the other clients allow a hook. It ends by itself within about three seconds, unless told otherwise.
const TIMEOUT_MS = 10_000;

// Whatever goes wrong, the agent goes on. The warning is shown only before a tool.
function run(moment, payload) {
  return new Promise((resolve, reject) => {
    const options = { timeout: TIMEOUT_MS, windowsHide: true };
    const child = execFile(program, [...words, moment], options, (error, output) =>
      error && !output ? reject(error) : resolve(output),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  })
    .then((output) => JSON.parse(output || "{}"))
    .catch(() => ({ warning: "Baton: The hook could not run, so no rule was checked. Run `baton setup` again." }));
}
