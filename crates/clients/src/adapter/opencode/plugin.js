export const Baton = async ({ client, directory }) => {
  const hook = (moment, session, fields) => run(moment, { session_id: session, cwd: directory, ...fields });
  const conversations = new Map();
  // OpenCode builds the system prompt anew for each request, so each session's brief is kept.
  const briefs = new Map();
  const warnings = new Map();
  // The error that ended a session's turn.
  const cutOff = new Map();
  // Sessions whose turn is the one that Baton asked for.
  const asked = new Set();

  // A subagent has a session of its own, but is part of the conversation that started it.
  async function conversationOf(session) {
    if (!conversations.has(session)) {
      const found = await client.session.get({ path: { id: session } }).catch(() => {});
      const parent = found?.data?.parentID;
      conversations.set(session, parent ? await conversationOf(parent) : session);
    }
    return conversations.get(session);
  }

  const isSubagent = async (session) => (await conversationOf(session)) !== session;

  function briefOf(session) {
    if (!briefs.has(session)) briefs.set(session, hook("start", session, { source: "startup" }));
    return briefs.get(session);
  }

  async function beginTurn(session) {
    cutOff.delete(session);
    await briefOf(session);
    await hook("prompt", session);
  }

  async function endTurn(session) {
    const { prompt } = await hook("stop", session, { hook_event_name: "Stop", stop_hook_active: asked.delete(session) });
    if (!prompt) return;
    asked.add(session);
    // A synthetic part is not taken for something that the person typed.
    const body = { parts: [{ type: "text", text: prompt, synthetic: true }] };
    await client.session.promptAsync({ path: { id: session }, body });
  }

  const events = {
    async "session.error"(session, { error }) {
      cutOff.set(session, error?.name);
      await hook("stop", session, { error: { name: error?.name, status: error?.data?.statusCode } });
    },
    async "session.idle"(session) {
      if (!cutOff.has(session)) await endTurn(session);
    },
    async "session.compacted"(session) {
      briefs.set(session, hook("start", session, { source: "compact" }));
      // A context that overflows is reported as an error, but the turn goes on once it is compacted.
      if (cutOff.get(session) === "ContextOverflowError") await beginTurn(session);
    },
    async "session.deleted"(session) {
      if (briefs.delete(session)) await hook("stop", session, { hook_event_name: "SessionEnd" });
    },
  };

  return {
    "chat.message": async ({ sessionID }) => {
      if (!(await isSubagent(sessionID))) await beginTurn(sessionID);
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID || (await isSubagent(sessionID))) return;
      const { context } = await briefOf(sessionID);
      // Some providers take only one system message.
      if (context) system.push([system.pop(), context].filter(Boolean).join("\n\n"));
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const { deny, warning } = await hook("pre-tool", await conversationOf(sessionID), call);
      if (deny) throw new Error(deny);
      if (!warning) return;
      warnings.set(callID, warning);
      client.tui?.showToast({ body: { message: warning, variant: "warning" } }).catch(() => {});
    },

    "tool.execute.after": async ({ callID }, result) => {
      const text = warnings.get(callID);
      if (!warnings.delete(callID)) return;
      if (Array.isArray(result?.content)) result.content.push({ type: "text", text });
      else if (result) result.output = `${result.output ?? ""}\n\n${text}`;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      if (!(await isSubagent(sessionID))) await hook("compact", sessionID);
    },

    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID ?? properties?.info?.id;
      if (!events[type] || !session || (await isSubagent(session))) return;
      await events[type](session, properties).catch(() => {});
    },
  };
};
