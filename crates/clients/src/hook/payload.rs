//! Reading what a client sends. Fields that are not needed, the transcript's path among them, are never looked at.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::Dialect;

/// Events after which the model gets no further turn.
const FINAL_EVENTS: [&str; 2] = ["StopFailure", "SessionEnd"];

#[derive(Debug, Clone, PartialEq)]
pub struct Payload {
    /// The client that is really calling.
    pub caller: Dialect,
    /// The client's name for the moment.
    pub event: String,
    pub conversation: String,
    pub working_directory: Option<PathBuf>,
    /// The editor's open folder that the call is in, else its first.
    pub open_folder: Option<PathBuf>,
    pub after_compaction: bool,
    /// The turn ended by itself, and was not one that a hook had asked for.
    pub may_continue: bool,
    pub tool: Option<Tool>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tool {
    pub name: String,
    pub parameters: Map<String, Value>,
}

impl Payload {
    /// `configured` is the client whose settings hold the hook.
    pub fn read(configured: Dialect, fields: Map<String, Value>) -> Self {
        let fields = Fields(fields);
        let event = fields.text(&["hook_event_name", "hookEventName"]).unwrap_or_default();
        let conversation = fields.text(&["conversation_id", "session_id", "sessionId"]);
        let working_directory =
            fields.text(&["cwd"]).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let is_follow_up = fields
            .any(&["stop_hook_active", "stopHookActive"])
            .and_then(Value::as_bool)
            .or(fields.any(&["loop_count"]).map(|count| *count != 0));
        Self {
            caller: fields.caller(configured),
            event: event.to_owned(),
            conversation: conversation.unwrap_or_default().to_owned(),
            open_folder: fields.open_folder(working_directory.as_deref()),
            working_directory,
            after_compaction: fields.text(&["source"]) == Some("compact"),
            may_continue: is_follow_up != Some(true)
                && fields.text(&["status"]).is_none_or(|status| status == "completed")
                && !FINAL_EVENTS.iter().any(|last| event.eq_ignore_ascii_case(last)),
            tool: fields.tool(),
        }
    }
}

struct Fields(Map<String, Value>);

impl Fields {
    fn any(&self, names: &[&str]) -> Option<&Value> {
        names.iter().find_map(|name| self.0.get(*name).filter(|value| !value.is_null()))
    }

    fn text(&self, names: &[&str]) -> Option<&str> {
        self.any(names)?.as_str().filter(|text| !text.trim().is_empty())
    }

    /// Cursor and VS Code also run the hooks in Claude Code's settings.
    fn caller(&self, configured: Dialect) -> Dialect {
        let has = |names| self.any(names).is_some();
        match configured {
            Dialect::Claude if has(&["cursor_version", "workspace_roots"]) => Dialect::Cursor,
            Dialect::Claude if has(&["hookEventName", "sessionId", "timestamp"]) => Dialect::VsCode,
            _ => configured,
        }
    }

    fn open_folder(&self, working_directory: Option<&Path>) -> Option<PathBuf> {
        let roots = self.any(&["workspace_roots"])?.as_array()?;
        let mut roots = roots.iter().filter_map(Value::as_str).map(Path::new);
        let holds_call = |root: &&Path| working_directory.is_some_and(|cwd| cwd.starts_with(root));
        roots.clone().find(holds_call).or_else(|| roots.next()).map(Path::to_owned)
    }

    fn tool(mut self) -> Option<Tool> {
        let Some(name) = self.text(&["tool_name", "toolName"]) else {
            // Cursor's `beforeShellExecution` names no tool.
            let parameters = Map::from_iter([self.0.remove_entry("command")?]);
            return Some(Tool { name: "Shell".to_owned(), parameters });
        };
        // Cursor adds this in one of its two events for the same call.
        let name = name.strip_prefix("MCP:").unwrap_or(name).to_owned();
        let input =
            ["tool_input", "toolInput", "toolArgs"].iter().find_map(|field| self.0.remove(*field));
        let parameters = match input {
            Some(Value::Object(parameters)) => parameters,
            // Either an object in a string, or a tool whose whole input is one text: a patch or a script.
            Some(Value::String(text)) => serde_json::from_str(&text)
                .unwrap_or_else(|_| Map::from_iter([("command".to_owned(), text.into())])),
            _ => Map::new(),
        };
        Some(Tool { name, parameters })
    }
}
