//! Saying something in a client's own format. Having no objection is not among these: for that a hook prints nothing,
//! since an "allow" would skip the person's own permission prompt.

use serde_json::{Value, json};

use super::Dialect::{self, Claude, Codex, Cursor, Gemini, OpenCode, VsCode};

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
    /// Gives the model one more turn.
    Continue,
}

impl Reply {
    pub fn render(self, client: Dialect, text: &str) -> Value {
        let text = fitted(text);
        let permission = |decision| {
            json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": decision,
                "permissionDecisionReason": text,
            } })
        };
        let context = |event| json!({ "hookEventName": event, "additionalContext": text });
        let cursor = |permission| json!({ "permission": permission, "agent_message": text, "user_message": text });
        match (self, client) {
            (Self::Context, Claude | Codex | Gemini | VsCode) => {
                json!({ "hookSpecificOutput": context("SessionStart") })
            }
            (Self::Context, Cursor) => json!({ "additional_context": text }),
            (Self::Context, OpenCode) => json!({ "context": text }),

            (Self::Deny, Claude | Codex | VsCode) => permission("deny"),
            (Self::Deny, Cursor) => cursor("deny"),
            (Self::Deny, OpenCode) => json!({ "deny": text }),
            (Self::Deny | Self::Continue, Gemini) => json!({ "decision": "deny", "reason": text }),

            (Self::Warn, Claude | VsCode) => permission("ask"),
            (Self::Warn, Codex) => {
                json!({ "systemMessage": text, "hookSpecificOutput": context("PreToolUse") })
            }
            (Self::Warn, Gemini) => {
                json!({ "decision": "ask", "reason": text, "systemMessage": text })
            }
            (Self::Warn, Cursor) => cursor("ask"),
            (Self::Warn, OpenCode) => json!({ "warning": text }),

            (Self::Continue, Claude | Codex) => json!({ "decision": "block", "reason": text }),
            (Self::Continue, VsCode) => json!({
                "hookSpecificOutput": { "hookEventName": "Stop", "decision": "block", "reason": text },
            }),
            (Self::Continue, Cursor) => json!({ "followup_message": text }),
            (Self::Continue, OpenCode) => json!({ "prompt": text }),
        }
    }
}

fn fitted(text: &str) -> String {
    if text.len() <= MOST_BYTES {
        return text.to_owned();
    }
    format!("{}{CUT}", &text[..text.floor_char_boundary(MOST_BYTES - CUT.len())])
}
