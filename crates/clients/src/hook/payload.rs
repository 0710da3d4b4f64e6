//! Parses the payload that a client sends to a hook. Fields that Baton does not need, including the prompt's text, are
//! never read.

use std::path::{Path, PathBuf};

use baton_api::trace::Ending;
use serde_json::{Map, Value};
use url::Url;

#[derive(Debug, Clone, PartialEq)]
pub struct Payload {
    /// The client's name for the event, such as `SessionStart`.
    pub event: String,
    /// The client's id for the conversation. For a subagent, this is its parent's id.
    pub conversation: String,
    pub session_file: Option<PathBuf>,
    pub working_directory: Option<PathBuf>,
    /// The folder that the client was opened in, which the agent may have left.
    pub opened_folder: Option<PathBuf>,
    pub after_compaction: bool,
    /// Whether the model may be given another turn: this turn ended normally, and was not itself requested by a hook.
    pub may_continue: bool,
    /// How the turn stopped, if the event says so.
    pub ending: Option<Ending>,
    /// Whether the client is closing the conversation.
    pub is_leaving: bool,
    /// True if the client runs with no person to answer prompts. `None` if that cannot be told.
    pub is_headless: Option<bool>,
    /// True if the event says nothing useful about the conversation, so it need not be sent to the daemon.
    pub is_noise: bool,
    pub tool: Option<Tool>,
    /// The client's id for this call of `tool`.
    pub tool_call: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tool {
    pub name: String,
    pub parameters: Map<String, Value>,
}

impl Payload {
    /// Reads the fields and events that most clients share. An adapter adds what is particular to its client.
    pub(crate) fn usual(mut fields: Fields) -> Self {
        let tool = fields.take_tool();
        let event = fields.text("hook_event_name").unwrap_or_default();
        let is_leaving = event.eq_ignore_ascii_case("SessionEnd");
        // Detect a subagent: its prompts come from its parent rather than the person, and it may have a separate
        // session file.
        let is_subagent = fields.text("agent_id").is_some();
        Self {
            event: event.to_owned(),
            conversation: fields.text("session_id").unwrap_or_default().to_owned(),
            session_file: fields.path("transcript_path").filter(|_| !is_subagent),
            working_directory: fields.path("cwd"),
            opened_folder: None,
            after_compaction: fields.text("source") == Some("compact"),
            may_continue: !is_leaving && !fields.is_true("stop_hook_active"),
            ending: event.eq_ignore_ascii_case("Stop").then_some(Ending::Finished),
            is_leaving,
            is_headless: None,
            is_noise: is_subagent && event == "UserPromptSubmit",
            tool,
            tool_call: fields.text("tool_use_id").map(str::to_owned),
        }
    }

    /// Marks the turn as cut off, as by a rate limit, so that Baton does not ask the model for another turn.
    pub(crate) fn cut_off(&mut self, ending: Ending) {
        (self.ending, self.may_continue) = (Some(ending), false);
    }
}

/// Reads a path in a payload. Returns `None` unless it is absolute.
pub(crate) fn absolute_path(text: &str) -> Option<PathBuf> {
    let respelled = cfg!(windows).then(|| with_drive(text)).flatten();
    let path = dunce::simplified(Path::new(respelled.as_deref().unwrap_or(text)));
    path.is_absolute().then(|| path.to_owned())
}

/// The folder that a client names with a `file:` URL or, as Cursor does, with a path.
pub fn folder_named(text: &str) -> Option<PathBuf> {
    match Url::parse(text) {
        Ok(url) if url.scheme() == "file" => absolute_path(url.to_file_path().ok()?.to_str()?),
        _ => absolute_path(text),
    }
}

/// The Windows path for `/c:/code`, as Cursor writes it, or for `/c/code`, as Git Bash does.
pub(super) fn with_drive(text: &str) -> Option<String> {
    let path = text.strip_prefix('/')?;
    let (drive, rest) = path.split_once('/').unwrap_or((path, ""));
    let letter =
        drive.strip_suffix(':').unwrap_or(drive).parse().ok().filter(char::is_ascii_alphabetic)?;
    Some(format!("{}:\\{}", letter.to_ascii_uppercase(), rest.replace('/', "\\")))
}

/// A hook payload's raw JSON fields. A field that is blank or has the wrong type is treated as missing.
pub(crate) struct Fields(pub(super) Map<String, Value>);

impl Fields {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str().filter(|text| !text.trim().is_empty())
    }

    /// Removes a field and returns its value, or null if it is missing.
    pub fn take(&mut self, name: &str) -> Value {
        self.0.remove(name).unwrap_or_default()
    }

    pub fn rename(&mut self, from: &str, to: &str) {
        match self.take(from) {
            Value::Null => {}
            value => drop(self.0.insert(to.to_owned(), value)),
        }
    }

    fn is_true(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| *value == true)
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        self.text(name).and_then(absolute_path)
    }

    fn take_tool(&mut self) -> Option<Tool> {
        let name = self.text("tool_name")?.to_owned();
        let parameters = match self.take("tool_input") {
            Value::Object(parameters) => parameters,
            // A string is either a JSON object in text form, or the tool's whole input, such as a patch or a script.
            Value::String(text) => serde_json::from_str(&text)
                .unwrap_or_else(|_| Map::from_iter([("command".to_owned(), text.into())])),
            _ => Map::new(),
        };
        Some(Tool { name, parameters })
    }
}
