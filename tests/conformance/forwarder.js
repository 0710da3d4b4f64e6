// The conformance suite cannot send a bearer key, so this stands in front of the daemon and adds one.

import { once } from "node:events";
import { createServer, request } from "node:http";

/** Gives the address to use for the sandbox's MCP endpoint. */
export async function forward(sandbox) {
  const { key } = sandbox.baton("agent", "add", "conformance");
  const daemon = new URL(sandbox.baton("status").url);

  const server = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${key}` };
    // The daemon knows itself by its port. Only that is put right, so a foreign name reaches it as it was sent.
    for (const name of ["host", "origin"].filter((name) => name in headers)) {
      headers[name] = headers[name].replace(new RegExp(`:${server.address().port}$`), `:${daemon.port}`);
    }
    const onward = request(daemon, { method: incoming.method, path: incoming.url, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward).on("error", (error) => outgoing.destroy(error));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  sandbox.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}
