//! Adds Baton's entries to the text of a configuration file, or removes them, leaving the rest of the text unchanged.

mod hooks;
mod json;
mod plugin;
pub mod text;
mod toml;

use std::collections::BTreeMap;
use std::path::PathBuf;

use baton_api::{Error, Result};

pub use self::hooks::{Event, Hooks, Listed};
pub use self::json::{Grant, Json, Permission, Servers, Syntax, is_bare};
pub use self::plugin::Plugin;
pub use self::toml::Toml;
use crate::commands::{Commands, Server};

/// The name of Baton's entry among a client's servers.
pub const NAME: &str = "baton";

/// Why a file cannot be edited, worded to follow the file's name in a sentence.
type EditError = String;

/// A file's text before set-up, and as set-up left it.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub original: &'a str,
    pub written: &'a str,
}

impl History<'_> {
    /// Whether set-up added the entry that `is_in` tests for, rather than the person adding it before or after.
    fn shows_added(self, is_in: impl Fn(&str) -> bool) -> bool {
        is_in(self.written) && !is_in(self.original)
    }
}

/// A configuration file format. Its methods take text with no byte order mark or CRLF, and empty text for a missing
/// file.
pub trait Format {
    fn add(&self, text: &str, commands: &Commands) -> Result<String, EditError>;

    /// Removes Baton's entries. Given the file's history, it also restores what set-up replaced and removes the
    /// containers that set-up created.
    fn remove(
        &self,
        text: &str,
        history: Option<History>,
        commands: &Commands,
    ) -> Result<String, EditError>;

    fn server(&self, text: &str) -> Result<Option<Server>, EditError>;

    fn has_hooks(&self, text: &str, commands: &Commands) -> bool;

    /// Removes Baton's hooks, and nothing else.
    fn remove_hooks(&self, text: &str, _: &Commands) -> Result<String, EditError> {
        Ok(text.to_owned())
    }

    /// For each hook of Baton's that the person's edits keep from working, its event and the cause.
    fn hook_flaws(&self, _: &str, _: &Commands) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The person's scripts that this file's hooks start, and that run a hook of Baton's.
    fn hook_scripts(&self, _: &str, _: &Commands) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether set-up would add a permission for Baton's tools.
    fn lacks_permission(&self, text: &str) -> bool;
}

pub struct ConfigFile {
    pub path: PathBuf,
    format: Box<dyn Format>,
}

impl ConfigFile {
    pub fn new(path: PathBuf, format: impl Format + 'static) -> Self {
        Self { path, format: Box::new(format) }
    }

    pub fn add(&self, saved: &str, commands: &Commands) -> Result<String> {
        let add = |text: &str| match self.format.server(text)? {
            Some(server) if !server.is_ours() => {
                Err(format!("has a server named `{NAME}` that is not `baton mcp`"))
            }
            _ => self.format.add(text, commands),
        };
        text::edit(saved, add).map_err(|flaw| self.refusal(&flaw))
    }

    pub fn remove(
        &self,
        saved: &str,
        history: Option<History>,
        commands: &Commands,
    ) -> Result<String> {
        // A file that does not mention Baton has nothing to remove, so it need not even parse.
        if !saved.to_lowercase().contains(NAME) && !saved.contains(commands.program()) {
            return Ok(saved.to_owned());
        }
        let texts = history.map(|history| [history.original, history.written].map(text::plain));
        let history = texts.as_ref().map(|[original, written]| History { original, written });
        text::edit(saved, |text| self.format.remove(text, history, commands))
            .map_err(|flaw| self.refusal(&flaw))
    }

    pub fn server(&self, saved: &str) -> Result<Option<Server>> {
        let server = self.format.server(&text::plain(saved)).map_err(|flaw| self.refusal(&flaw))?;
        Ok(server.filter(Server::is_ours))
    }

    pub fn has_hooks(&self, saved: &str, commands: &Commands) -> bool {
        self.format.has_hooks(&text::plain(saved), commands)
    }

    pub fn remove_hooks(&self, saved: &str, commands: &Commands) -> Result<String> {
        text::edit(saved, |text| self.format.remove_hooks(text, commands))
            .map_err(|flaw| self.refusal(&flaw))
    }

    /// Advice on each way in which the person's edits keep Baton's hooks in this file from working.
    pub fn hook_flaws(&self, saved: &str, commands: &Commands) -> Vec<String> {
        let mut by_cause = BTreeMap::<String, Vec<&str>>::new();
        for (event, cause) in self.format.hook_flaws(&text::plain(saved), commands) {
            by_cause.entry(cause).or_default().push(event);
        }
        let advice = |(cause, events): (String, Vec<&str>)| {
            let (events, file) = (events.join(", "), self.path.display());
            format!("Baton's hook on {events} in {file} {cause}. Change that, unless you mean it.")
        };
        by_cause.into_iter().map(advice).collect()
    }

    pub fn hook_scripts(&self, commands: &Commands) -> Vec<PathBuf> {
        self.format.hook_scripts(&text::peek(&self.path), commands)
    }

    pub fn lacks_permission(&self, saved: &str) -> bool {
        self.format.lacks_permission(&text::plain(saved))
    }

    fn refusal(&self, flaw: &str) -> Error {
        let cause = format!("{} {flaw}.", self.path.display());
        Error::invalid(cause, "Baton leaves it alone. Correct it, and try again.")
    }
}
