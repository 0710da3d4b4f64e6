//! The replies that a hook can give, and the JSON formats that several clients share. A hook with no objection prints
//! nothing, since an explicit "allow" would skip the person's own permission prompt.

use serde_json::{Value, json};

/// The longest text in a reply. Claude Code moves anything over 10,000 characters to a file, and Codex truncates at
/// about as many bytes.
pub const MOST_BYTES: usize = 9500;
const CUT: &str = "\n[Cut to fit. Call `resume` or `workspace_init` for the rest.]";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    /// Text for the model, as its session starts.
    Context,
    Deny,
    /// Asks the person to confirm the action if the client supports that, and otherwise shows a warning.
    Warn,
    /// Shows the person a message, without blocking anything.
    Notice,
    /// Gives the model one more turn.
    Continue,
}

/// A reply that adds `text` to the model's context, in answer to the hook event `event`.
pub fn context(event: &str, text: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
}

/// A reply that shows `text` to the person.
pub fn notice(text: &str) -> Value {
    json!({ "systemMessage": text })
}

/// A reply that decides whether a tool call may run.
pub fn permission(decision: &str, reason: &str) -> Value {
    json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    } })
}

pub(super) fn fitted(text: &str) -> String {
    if text.len() <= MOST_BYTES {
        return text.to_owned();
    }
    format!("{}{CUT}", &text[..text.floor_char_boundary(MOST_BYTES - CUT.len())])
}
