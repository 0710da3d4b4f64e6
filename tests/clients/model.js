// A model that follows a script, served on loopback in each maker's streaming protocol.
//
// A script is a list of replies, one for each request of the agent's loop. A reply is `RATE_LIMIT`, `STALL`, or an
// object with any of `think` (reasoning), `say` (visible text) and `call` (a tool's `name` and `args`). Its `before`
// is a function that runs just before the reply is sent.

import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Answers this request, and every later one, with a 429. */
export const RATE_LIMIT = Symbol("rate limit");

/** Never answers, so that the agent stays in mid-turn. */
export const STALL = Symbol("stall");

const DONE = { say: "Done." };

const anthropic = {
  path: "/messages",
  rateLimit: { type: "error", error: { type: "rate_limit_error", message: "The rate limit was reached." } },
  events(id, { think, say, call }) {
    const blocks = [
      think && [
        { type: "thinking", thinking: "", signature: "scripted" },
        { type: "thinking_delta", thinking: think },
      ],
      say && [
        { type: "text", text: "" },
        { type: "text_delta", text: say },
      ],
      call && [
        { type: "tool_use", id, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
      ],
    ].filter(Boolean);
    const usage = { input_tokens: 1, output_tokens: 1 };
    return [
      {
        type: "message_start",
        message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage },
      },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

const openaiResponses = {
  path: "/responses",
  rateLimit: { error: { type: "usage_limit_reached", message: "The usage limit has been reached." } },
  events(id, { think, say, call }) {
    const items = [
      think && { type: "reasoning", summary: [{ type: "summary_text", text: think }] },
      say && { type: "message", role: "assistant", content: [{ type: "output_text", text: say }] },
      // The one tool that Codex's models are given takes JavaScript, not JSON.
      call && { type: "custom_tool_call", call_id: id, name: call.name, input: call.args },
    ].filter(Boolean);
    return [
      { type: "response.created", response: { id } },
      ...items.map((item, output_index) => ({ type: "response.output_item.done", output_index, item })),
      { type: "response.completed", response: { id, status: "completed", output: items } },
    ];
  },
};

const google = {
  path: ":streamGenerateContent",
  rateLimit: {
    error: {
      code: 429,
      status: "RESOURCE_EXHAUSTED",
      message: "The quota was exceeded.",
      details: [
        { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId: "RequestsPerDay" }] },
      ],
    },
  },
  events(_, { think, say, call }) {
    const parts = [think && { thought: true, text: think }, say && { text: say }, call && { functionCall: call }];
    return [{ candidates: [{ content: { role: "model", parts: parts.filter(Boolean) }, finishReason: "STOP" }] }];
  },
};

const openaiChat = {
  path: "/chat/completions",
  rateLimit: { error: { type: "rate_limit_error", message: "The rate limit was reached." } },
  events(id, { think, say, call }) {
    const tool_calls = call && [
      { index: 0, id, type: "function", function: { name: call.name, arguments: JSON.stringify(call.args) } },
    ];
    const delta = { reasoning_content: think, content: say, tool_calls };
    return [{ id, choices: [{ index: 0, delta, finish_reason: call ? "tool_calls" : "stop" }] }];
  },
};

const PROTOCOLS = [anthropic, openaiResponses, google, openaiChat];

let lastId = 0;

/** A request with no tools is an aside, such as for a title or a summary. Codex lists its tools among the input. */
const offersTools = ({ tools, input = [] }) => tools?.length > 0 || input.some((item) => item.tools?.length > 0);

/**
 * Starts a model, and gives its `url` and the function that gives it a script. README.md explains the two options, which
 * come from the client's description.
 */
export async function scriptedModel(sandbox, { answer = (say) => ({ say }), aside } = {}) {
  let playing = { script: [], requests: [] };
  const progress = new EventEmitter();

  /** Gives the `requests` of the agent's loop as they come, each as JSON text, and a promise that it has `stalled`. */
  function play(script) {
    playing = { script, requests: [] };
    return { requests: playing.requests, stalled: once(progress, "stalled") };
  }

  function replyTo(body) {
    if (!offersTools(body)) return DONE;
    const { script, requests } = playing;
    const index = requests.push(JSON.stringify(body)) - 1;
    const reply = script[index] ?? (script.at(-1) === RATE_LIMIT ? RATE_LIMIT : DONE);
    return reply.say && !reply.call ? { ...reply, ...answer(reply.say) } : reply;
  }

  const server = createServer(async (request, response) => {
    const [path] = request.url.split("?");
    const protocol = PROTOCOLS.find((protocol) => path.endsWith(protocol.path));
    if (!protocol || request.method !== "POST") return response.writeHead(404).end();

    const body = await json(request);
    const outsideScript = aside?.(body);
    if (outsideScript) {
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(outsideScript));
    }
    const reply = replyTo(body);
    reply.before?.();
    if (reply === STALL) return progress.emit("stalled");
    if (reply === RATE_LIMIT) {
      // The headers keep an agent from spending minutes on retries.
      const headers = { "content-type": "application/json", "x-should-retry": "false", "retry-after-ms": "1" };
      return response.writeHead(429, headers).end(JSON.stringify(protocol.rateLimit));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol.events(`call_${++lastId}`, reply)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  sandbox.defer(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, play };
}
