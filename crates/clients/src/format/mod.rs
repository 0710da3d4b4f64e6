//! Putting Baton's entries into the text of a configuration file, and taking them out, with the rest left as it is.

mod json;
mod plugin;
mod text;
mod toml;

use std::path::PathBuf;

use baton_api::{Error, Result};

pub use self::json::{Event, Hooks, Json, Servers, Syntax};
pub use self::plugin::Plugin;
pub use self::toml::Toml;
use crate::commands::{Commands, Server};

/// The name of Baton's entry among a client's servers.
const NAME: &str = "baton";

/// Why a text cannot be edited. It reads on from the file's name.
type Flaw = String;

/// Texts here have no byte order mark and no CRLF. The empty text stands for a missing file too.
pub trait Format {
    fn add(&self, text: &str, commands: &Commands) -> Result<String, Flaw>;

    /// `original` is the text from before set-up, where that is known: what it had comes back, and what it lacked goes.
    fn remove(
        &self,
        text: &str,
        original: Option<&str>,
        commands: &Commands,
    ) -> Result<String, Flaw>;

    fn server(&self, text: &str) -> Result<Option<Server>, Flaw>;

    fn has_hooks(&self, text: &str, commands: &Commands) -> bool;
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
        original: Option<&str>,
        commands: &Commands,
    ) -> Result<String> {
        // Whatever else is wrong with it, there is nothing to take out.
        if !saved.contains(NAME) && !saved.contains(commands.program()) {
            return Ok(saved.to_owned());
        }
        let original = original.map(text::plain);
        text::edit(saved, |text| self.format.remove(text, original.as_deref(), commands))
            .map_err(|flaw| self.refusal(&flaw))
    }

    pub fn server(&self, saved: &str) -> Result<Option<Server>> {
        let server = self.format.server(&text::plain(saved)).map_err(|flaw| self.refusal(&flaw))?;
        Ok(server.filter(Server::is_ours))
    }

    pub fn has_hooks(&self, saved: &str, commands: &Commands) -> bool {
        self.format.has_hooks(&text::plain(saved), commands)
    }

    fn refusal(&self, flaw: &str) -> Error {
        let cause = format!("{} {flaw}.", self.path.display());
        Error::invalid(cause, "Baton leaves it alone. Correct it, and try again.")
    }
}
