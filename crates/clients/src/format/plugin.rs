//! OpenCode's plugin, a file that is Baton's as a whole.

use super::{Flaw, Format};
use crate::commands::{Commands, Server};
use crate::hook::opencode_plugin;

pub struct Plugin;

impl Format for Plugin {
    fn add(&self, text: &str, commands: &Commands) -> Result<String, Flaw> {
        if !text.trim().is_empty() && !is_ours(text) {
            return Err("is not the plugin that Baton writes".to_owned());
        }
        Ok(opencode_plugin(&commands.hook()))
    }

    fn remove(&self, text: &str, _: Option<&str>, _: &Commands) -> Result<String, Flaw> {
        Ok(if is_ours(text) { String::new() } else { text.to_owned() })
    }

    fn server(&self, _: &str) -> Result<Option<Server>, Flaw> {
        Ok(None)
    }

    fn takes_hooks(&self) -> bool {
        true
    }

    fn has_hooks(&self, text: &str, commands: &Commands) -> bool {
        text == opencode_plugin(&commands.hook())
    }
}

/// Every version holds the arguments of the hook that it runs.
fn is_ours(text: &str) -> bool {
    text.contains(r#""hook""#) && text.contains(r#""opencode""#)
}
