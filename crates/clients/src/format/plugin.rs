//! The JavaScript plugin that runs Baton's hooks. Unlike other configuration files, the whole file belongs to Baton.

use serde_json::{Deserializer, json};

use super::{EditError, Format, History};
use crate::Adapter;
use crate::commands::{Commands, Server, joined};
use crate::hook_line::HookLine;

/// The start of every plugin. It defines `run`, which runs a hook.
const RUNNER: &str = include_str!("plugin_runner.js");
/// What stands for the hook's command in [`RUNNER`].
const PLACEHOLDER: &str = "HOOK_COMMAND";

pub struct Plugin {
    pub client: &'static Adapter,
    /// The part of the plugin that is particular to the client. It calls `run(moment, payload)`.
    pub source: &'static str,
}

impl Plugin {
    /// The plugin as it should be. If the person has adapted the command in the `present` one, that is kept.
    fn text(&self, present: &str, commands: &Commands) -> String {
        let adapted = || {
            let declaration = RUNNER.split_once(PLACEHOLDER)?.0.lines().last()?;
            let rest = present.split_once(declaration)?.1;
            let words: Vec<String> = Deserializer::from_str(rest).into_iter().next()?.ok()?;
            let line = joined(words.iter().map(String::as_str).chain(["start"]));
            let mut renewed = shlex::split(&HookLine::find(&line, commands)?.renewed)?;
            renewed.pop().map(|_| renewed)
        };
        let command = adapted().unwrap_or_else(|| commands.hook());
        let runner = RUNNER.replacen(PLACEHOLDER, &json!(command).to_string(), 1);
        format!(
            "// Baton's hooks for {}. `baton setup` writes this file, and `baton setup --undo` removes it.\n\n{runner}\n{}",
            self.client.name, self.source
        )
    }

    /// Whether `text` is some version of Baton's plugin. Every version contains the arguments of `baton hook CLIENT`.
    fn is_ours(&self, text: &str) -> bool {
        text.contains(r#""hook""#) && text.contains(&format!(r#""{}""#, self.client.id))
    }
}

impl Format for Plugin {
    fn add(&self, text: &str, commands: &Commands) -> Result<String, EditError> {
        if !text.trim().is_empty() && !self.is_ours(text) {
            return Err("is not the plugin that Baton writes".to_owned());
        }
        Ok(self.text(text, commands))
    }

    fn remove(&self, text: &str, _: Option<History>, _: &Commands) -> Result<String, EditError> {
        Ok(if self.is_ours(text) { String::new() } else { text.to_owned() })
    }

    fn server(&self, _: &str) -> Result<Option<Server>, EditError> {
        Ok(None)
    }

    fn has_hooks(&self, text: &str, commands: &Commands) -> bool {
        text == self.text(text, commands)
    }

    fn lacks_permission(&self, _: &str) -> bool {
        false
    }
}
