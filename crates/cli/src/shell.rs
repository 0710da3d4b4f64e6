//! Telling a coding agent's shell from a person's.

/// A variable that each agent sets for the commands that it runs.
const SIGNS: &[(&str, &str)] = &[
    ("CLAUDECODE", "claude"),
    ("CLAUDE_CODE_SESSION_ID", "claude"),
    ("CLAUDE_CODE_ENTRYPOINT", "claude"),
    ("CODEX_THREAD_ID", "codex"),
    ("CODEX_SANDBOX", "codex"),
    ("CODEX_SANDBOX_NETWORK_DISABLED", "codex"),
    ("GEMINI_CLI", "gemini"),
    ("OPENCODE", "opencode"),
    ("OPENCODE_PID", "opencode"),
    ("CURSOR_AGENT", "cursor"),
];

/// The agent whose shell this is, if any.
pub fn agent() -> Option<&'static str> {
    SIGNS
        .iter()
        .find(|(variable, _)| std::env::var_os(variable).is_some_and(|value| !value.is_empty()))
        .map(|(_, agent)| *agent)
}
