// The real window, driven through WebKitWebDriver.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { DESKTOP } from "./baton.mjs";
import { eventually } from "./eventually.mjs";

export async function openWindow(environment = {}) {
  const port = await freePort();
  const driver = spawn("WebKitWebDriver", [`--port=${port}`], {
    env: { ...process.env, ...environment, TAURI_WEBVIEW_AUTOMATION: "true" },
    stdio: ["ignore", "ignore", "inherit"],
    detached: true,
  });
  const exited = once(driver, "exit");
  // The application outlives its window, so it is ended with the driver, as one process group.
  const quit = async () => {
    process.kill(-driver.pid);
    await exited;
  };

  async function send(method, path, body) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }

  let session;
  try {
    await eventually(() => send("GET", "/status"));
    const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": { binary: DESKTOP, args: [] } } };
    session = `/session/${(await send("POST", "/session", { capabilities })).sessionId}`;
  } catch (error) {
    await quit();
    throw error;
  }

  const evaluate = (script, ...args) => send("POST", `${session}/execute/sync`, { script, args });
  return {
    evaluate,
    /** The text of each element that matches. */
    texts: (selector) =>
      evaluate(
        "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText.trim())",
        selector,
      ),
    /** An element that is drawn anew between being found and being clicked is looked for again. */
    click: (xpath) =>
      eventually(async () => {
        const found = await send("POST", `${session}/element`, { using: "xpath", value: xpath });
        await send("POST", `${session}/element/${Object.values(found)[0]}/click`, {});
      }),
    quit,
  };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
