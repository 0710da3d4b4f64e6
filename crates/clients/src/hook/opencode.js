// Baton's hooks for OpenCode. `baton setup` writes this file, and `baton setup --undo` removes it.

import { execFile } from "node:child_process";

const [program, ...words] = ["baton", "hook", "opencode"];

// The hook ends by itself within a second. This is for a program that is not the hook.
const TIMEOUT_MS = 5000;

// Whatever goes wrong, the answer is that there is nothing to say.
function run(moment, payload) {
  return new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MS, windowsHide: true };
    const child = execFile(program, [...words, moment], options, (_, output) => resolve(output));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

export const Baton = async ({ client, directory }) => {
  const hook = (moment, session, fields) => run(moment, { session_id: session, cwd: directory, ...fields });
  // OpenCode builds the system prompt anew for each request, so each session's brief is kept.
  const briefs = new Map();
  const warnings = new Map();
  const subagents = new Set();
  // Sessions whose turn failed, was interrupted, or is the one that Baton asked for.
  const excused = new Set();

  async function endTurn(session) {
    const { prompt } = await hook("stop", session, { stop_hook_active: excused.delete(session) });
    if (!prompt) return;
    excused.add(session);
    const body = { parts: [{ type: "text", text: prompt }] };
    await client.session.promptAsync({ path: { id: session }, body });
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID || subagents.has(sessionID)) return;
      if (!briefs.has(sessionID)) briefs.set(sessionID, hook("start", sessionID, { source: "startup" }));
      const { context } = await briefs.get(sessionID);
      // Some providers take only one system message.
      if (context) system.push([system.pop(), context].filter(Boolean).join("\n\n"));
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const { deny, warning } = await hook("pre-tool", sessionID, { tool_name: tool, tool_input: args });
      if (deny) throw new Error(deny);
      if (warning) warnings.set(callID, warning);
    },

    "tool.execute.after": async ({ callID }, result) => {
      const text = warnings.get(callID);
      if (!warnings.delete(callID)) return;
      if (Array.isArray(result?.content)) result.content.push({ type: "text", text });
      else if (result) result.output = `${result.output ?? ""}\n\n${text}`;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      await hook("compact", sessionID);
    },

    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID ?? properties?.info?.id;
      if (type === "session.created" && properties.info?.parentID) subagents.add(session);
      if (!session || subagents.has(session)) return;
      if (type === "session.error") excused.add(session);
      if (type === "session.compacted") briefs.set(session, hook("start", session, { source: "compact" }));
      if (type === "session.deleted") briefs.delete(session);
      if (type === "session.idle") await endTurn(session).catch(() => {});
    },
  };
};
