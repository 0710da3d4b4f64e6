//! What a hook can say, and the forms that several clients share. With no objection a hook prints nothing, since an
//! "allow" would skip the person's own permission prompt.

use serde_json::{Value, json};

/// Claude Code moves more than 10,000 characters to a file, and Codex cuts at about as many bytes.
const MOST_BYTES: usize = 9500;
const CUT: &str = "\n[Cut to fit. Call `resume` or `workspace_init` for the rest.]";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    /// Text for the model, as its session starts.
    Context,
    Deny,
    /// Asks the person where the client can, and otherwise tells.
    Warn,
    /// Tells the person, and stops nothing.
    Notice,
    /// Gives the model one more turn.
    Continue,
}

/// Text for the model, in answer to this event.
pub fn context(event: &str, text: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
}

/// Text for the person.
pub fn notice(text: &str) -> Value {
    json!({ "systemMessage": text })
}

/// A decision on a tool call.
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
