// Cline loads the plugin anew for each session. Subagents use their session's plugin.
let session;
let brief;

const hook = (moment, fields) => run(moment, { ...session, ...fields });
const isSubagent = (snapshot) => Boolean(snapshot.parentAgentId);

export default {
  name: "baton",
  manifest: { capabilities: ["hooks", "rules"] },

  setup(api, context) {
    session = { session_id: context.session?.sessionId, cwd: context.cwd ?? context.workspaceInfo?.rootPath };
    // A rule goes in the system prompt, so it outlasts compaction. It may also take longer than Cline allows a hook.
    async function content() {
      if (session.session_id) brief ??= await hook("start", { source: "startup" });
      return brief?.context ?? "";
    }
    api.registerRule({ id: "baton", content });
  },

  hooks: {
    async beforeRun({ snapshot }) {
      if (!isSubagent(snapshot)) await hook("prompt");
    },

    async beforeTool({ toolCall: { toolName, toolCallId }, input }) {
      const { deny, warning } = await hook("pre-tool", {
        tool_name: toolName,
        tool_input: input,
        tool_use_id: toolCallId,
      });
      if (deny) return { skip: true, reason: deny };
      if (warning) return { appendContext: warning };
    },

    async afterRun({ snapshot, result: { status, error } }) {
      if (isSubagent(snapshot)) return;
      const errors = { aborted: { name: "AbortError" }, failed: { message: error?.message ?? snapshot.lastError } };
      // A plugin cannot give the model another turn, so Baton must not ask for one.
      await hook("stop", { hook_event_name: "Stop", stop_hook_active: true, error: errors[status] });
    },
  },
};
