// A model that follows a script, served on loopback in each maker's streaming protocol.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const DONE = "Done.";

/** Each gives the events of a reply that runs `command` in the agent's shell or, without one, ends the turn. */
const PROTOCOLS = {
  "/messages": (id, command) => [
    {
      type: "message_start",
      message: { id, type: "message", role: "assistant", content: [], usage: { input_tokens: 1, output_tokens: 1 } },
    },
    {
      type: "content_block_start",
      index: 0,
      content_block: command ? { type: "tool_use", id, name: "Bash", input: {} } : { type: "text", text: "" },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: command
        ? { type: "input_json_delta", partial_json: JSON.stringify({ command }) }
        : { type: "text_delta", text: DONE },
    },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: command ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ],

  "/responses": (id, command) => [
    { type: "response.created", response: { id } },
    {
      type: "response.output_item.done",
      item: command
        ? { type: "function_call", call_id: id, name: "exec_command", arguments: JSON.stringify({ cmd: command }) }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: DONE }] },
    },
    { type: "response.completed", response: { id } },
  ],

  ":streamGenerateContent": (_, command) => {
    const part = command ? { functionCall: { name: "run_shell_command", args: { command } } } : { text: DONE };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },

  "/chat/completions": (id, command) => {
    const call = { name: "bash", arguments: JSON.stringify({ command, description: "Runs a command" }) };
    const delta = command ? { tool_calls: [{ index: 0, id, type: "function", function: call }] } : { content: DONE };
    return [{ id, choices: [{ index: 0, delta, finish_reason: command ? "tool_calls" : "stop" }] }];
  },
};

/** A model that runs `commands`, one a request. Gives its address, and the requests of the agent's loop as they come. */
export async function scriptedModel(sandbox, commands) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const [path] = request.url.split("?");
    const [, protocol] = Object.entries(PROTOCOLS).find(([ending]) => path.endsWith(ending)) ?? [];
    const body = await text(request);
    if (!protocol) return response.writeHead(404).end();

    // A request with no tools is an aside, such as for a title.
    const command = JSON.parse(body).tools?.length ? commands[requests.push(body) - 1] : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol(`call_${requests.length}`, command)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  sandbox.defer(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
