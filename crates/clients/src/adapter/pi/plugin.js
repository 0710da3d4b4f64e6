// Pi loads the extension anew for each session.
export default function (pi) {
  const hook = (moment, context, fields) =>
    run(moment, {
      session_id: context.sessionManager.getSessionId(),
      transcript_path: context.sessionManager.getSessionFile(),
      cwd: context.cwd,
      is_headless: !context.hasUI,
      ...fields,
    });
  // Pi builds the system prompt anew for each turn, so the brief is kept.
  let brief;
  // Whether this turn is the one that Baton asked for.
  let wasAsked = false;
  let lastError;
  const warnings = new Map();

  pi.on("before_agent_start", async ({ systemPromptOptions }, context) => {
    brief ??= await hook("start", context, { source: "startup" });
    if (brief.context) systemPromptOptions.sections.baton = brief.context;
    wasAsked = false;
    await hook("prompt", context);
  });

  pi.on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    const call = { tool_name: toolName, tool_input: input, tool_use_id: toolCallId };
    const { deny, warning, ask } = await hook("pre-tool", context, call);
    if (deny) return { block: true, reason: deny };
    if (!warning) return;
    if (!ask) context.ui.notify(warning, "warning");
    else if (!(await context.ui.confirm("Allow this?", warning))) return { block: true, reason: warning };
    warnings.set(toolCallId, warning);
  });

  pi.on("tool_result", ({ toolCallId, content, structuredContent }) => {
    const text = warnings.get(toolCallId);
    if (warnings.delete(toolCallId)) return { content: [...content, { type: "text", text }], structuredContent };
  });

  pi.on("agent_end", ({ messages }) => {
    lastError = messages.at(-1)?.errorMessage;
  });

  pi.on("agent_before_settle", async ({ outcome, entries }, context) => {
    const error = outcome === "error" ? { message: lastError } : undefined;
    const { prompt } = await hook("stop", context, { hook_event_name: "Stop", stop_hook_active: wasAsked, error });
    if (!prompt) return;
    wasAsked = true;
    // A custom message is not taken for something that the person typed.
    const message = { type: "custom_message", customType: "baton", content: prompt, display: true };
    return { entries: [...entries, message], continue: true };
  });

  pi.on("agent_settled", async ({ aborted }, context) => {
    if (aborted) await hook("stop", context, { error: { name: "AbortError" } });
  });

  pi.on("session_before_compact", async (_, context) => {
    await hook("compact", context);
  });

  pi.on("session_compact", async (_, context) => {
    brief = await hook("start", context, { source: "compact" });
  });

  pi.on("session_shutdown", async ({ reason }, context) => {
    if (brief && reason !== "reload") await hook("stop", context, { hook_event_name: "SessionEnd" });
  });
}
