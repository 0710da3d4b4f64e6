//! Edits clients' JSON configuration files, with or without comments.

mod hooks;
mod permission;
mod servers;
mod tree;

use std::path::PathBuf;

use serde_json::Value;

pub use self::permission::{Grant, Permission};
pub use self::servers::Servers;
pub use self::tree::{Syntax, is_bare};
use super::{EditError, Format, History, Hooks};
use crate::commands::{Commands, Server};

pub struct Json {
    syntax: Syntax,
    /// A property, such as `$schema`, that the client expects at the top of the file.
    header: Option<(&'static str, Value)>,
    servers: Option<Servers>,
    hooks: Option<Hooks>,
    permissions: Vec<Permission>,
}

impl Json {
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, header: None, servers: None, hooks: None, permissions: Vec::new() }
    }

    pub fn header(self, key: &'static str, value: Value) -> Self {
        Self { header: Some((key, value)), ..self }
    }

    pub fn servers(self, servers: Servers) -> Self {
        Self { servers: Some(servers), ..self }
    }

    pub fn hooks(self, hooks: Hooks) -> Self {
        Self { hooks: Some(hooks), ..self }
    }

    pub fn permission(mut self, permission: Permission) -> Self {
        self.permissions.push(permission);
        self
    }
}

impl Format for Json {
    fn add(&self, text: &str, commands: &Commands) -> Result<String, EditError> {
        let (document, root) = self.syntax.parse(text)?;
        if let Some((key, value)) = &self.header
            && root.get(key).is_none()
        {
            root.insert(0, key, tree::input(value));
        }
        self.servers.iter().try_for_each(|servers| servers.add(&root, commands))?;
        if let Some(wanted) = &self.hooks {
            hooks::apply(wanted.adding(&hooks::lists(&root), commands), &root, &Value::Null)?;
        }
        for permission in &self.permissions {
            permission.add(&root);
        }
        Ok(document.to_string())
    }

    fn remove(
        &self,
        text: &str,
        history: Option<History>,
        commands: &Commands,
    ) -> Result<String, EditError> {
        let (document, root) = self.syntax.parse(text)?;
        let untouched = document.to_string();
        let value = |text: &str| self.syntax.value(text).unwrap_or_default();
        let original = history.map(|history| history.original);
        let former = original.map(value).unwrap_or_default();
        for permission in &self.permissions {
            if history.is_none_or(|it| it.shows_added(|text| permission.is_in(&value(text))))
                && self.server(text)?.is_none_or(|server| server.is_ours())
            {
                permission.remove(&root, &former);
            }
        }
        if let Some(servers) = &self.servers {
            servers.remove(&root, &former);
        }
        if self.hooks.is_some() {
            hooks::apply(Hooks::removing(&hooks::lists(&root), commands), &root, &former)?;
        }
        if document.to_string() == untouched {
            return Ok(text.to_owned());
        }
        // Remove the header property only if set-up added it and nothing else is left, since other settings may need
        // it.
        if let Some((key, _)) = &self.header
            && let ([only], None) = (root.properties().as_slice(), former.get(key))
            && only.decoded_name().as_deref() == Some(key)
        {
            only.clone().remove();
        }
        let edited = document.to_string();
        Ok(if original == Some("") && tree::is_bare(&edited) { String::new() } else { edited })
    }

    fn server(&self, text: &str) -> Result<Option<Server>, EditError> {
        let root = self.syntax.value(text)?;
        Ok(self.servers.as_ref().and_then(|servers| servers.find(&root)))
    }

    fn has_hooks(&self, text: &str, commands: &Commands) -> bool {
        let Ok((_document, root)) = self.syntax.parse(text) else { return false };
        self.hooks.as_ref().is_some_and(|wanted| wanted.are_in(&hooks::lists(&root), commands))
    }

    fn remove_hooks(&self, text: &str, commands: &Commands) -> Result<String, EditError> {
        let (document, root) = self.syntax.parse(text)?;
        let steps = Hooks::removing(&hooks::lists(&root), commands);
        if self.hooks.is_none() || steps.is_empty() {
            return Ok(text.to_owned());
        }
        hooks::apply(steps, &root, &Value::Null)?;
        Ok(document.to_string())
    }

    fn hook_flaws(&self, text: &str, commands: &Commands) -> Vec<(&'static str, String)> {
        let Ok((_document, root)) = self.syntax.parse(text) else { return Vec::new() };
        self.hooks.iter().flat_map(|wanted| wanted.flaws(&hooks::lists(&root), commands)).collect()
    }

    fn hook_scripts(&self, text: &str, commands: &Commands) -> Vec<PathBuf> {
        let Ok((_document, root)) = self.syntax.parse(text) else { return Vec::new() };
        Hooks::scripts(&hooks::lists(&root), commands)
    }

    fn lacks_permission(&self, text: &str) -> bool {
        let Ok((_document, root)) = self.syntax.parse(text) else { return false };
        self.permissions.iter().any(|permission| permission.is_missing(&root))
    }
}
