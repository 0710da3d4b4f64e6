//! What each client sends a hook, and what it understands in reply. No I/O, and no rules.

mod payload;
mod reply;

#[cfg(test)]
mod tests;

use std::str::FromStr;

pub use self::payload::{Payload, Tool};
pub use self::reply::Reply;

/// A client that has hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Cursor,
    VsCode,
}

impl Dialect {
    pub const ALL: [Self; 6] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode, Self::Cursor, Self::VsCode];

    /// Its name on the command line, and as an agent.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
        }
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|client| name.eq_ignore_ascii_case(client.name()));
        found.ok_or_else(|| format!("choose from {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// The plugin that stands in for command hooks in OpenCode. `command` is the hook's, up to but without the moment.
pub fn opencode_plugin(command: &[String]) -> String {
    include_str!("opencode.js").replacen(
        r#"["baton", "hook", "opencode"]"#,
        &serde_json::json!(command).to_string(),
        1,
    )
}
