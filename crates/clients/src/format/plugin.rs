//! The JavaScript plugin that runs Baton's hooks. Unlike other configuration files, the whole file belongs to Baton.

use baton_api::clients::ClientId;
use serde_json::{Deserializer, json};

use super::{EditError, Format, History};
use crate::commands::{Commands, Server, joined};
use crate::hook_line::HookLine;

pub struct Plugin {
    pub client: &'static ClientId,
    /// The plugin's code, in which `["baton", "hook", "CLIENT"]` stands for the hook's command.
    pub source: &'static str,
}

impl Plugin {
    /// The plugin as it should be. If the person has adapted the command in the `present` one, that is kept.
    fn text(&self, present: &str, commands: &Commands) -> String {
        let placeholder = format!(r#"["baton", "hook", "{}"]"#, self.client);
        let adapted = || {
            let declaration = self.source.split_once(&placeholder)?.0.lines().last()?;
            let rest = present.split_once(declaration)?.1;
            let words: Vec<String> = Deserializer::from_str(rest).into_iter().next()?.ok()?;
            let line = joined(words.iter().map(String::as_str).chain(["start"]));
            let mut renewed = shlex::split(&HookLine::find(&line, commands)?.renewed)?;
            renewed.pop().map(|_| renewed)
        };
        let command = adapted().unwrap_or_else(|| commands.hook());
        self.source.replacen(&placeholder, &json!(command).to_string(), 1)
    }

    /// Whether `text` is some version of Baton's plugin. Every version contains the arguments of `baton hook CLIENT`.
    fn is_ours(&self, text: &str) -> bool {
        text.contains(r#""hook""#) && text.contains(&format!(r#""{}""#, self.client))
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
