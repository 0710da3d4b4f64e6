//! Adds and removes Baton's entry among the MCP servers in a client's JSON configuration.

use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use super::tree;
use crate::commands::{Commands, Server};
use crate::format::{EditError, NAME};

pub struct Servers {
    /// The top-level property that lists the MCP servers.
    pub key: &'static str,
    /// The value of an entry's `type` field, if the client needs one.
    pub kind: Option<&'static str>,
    /// Whether the client takes the program and its arguments as one list in `command`.
    pub one_list: bool,
    /// Extra arguments for `baton mcp` that this client needs.
    pub arguments: &'static [&'static str],
}

impl Servers {
    pub const USUAL: Self = Self { key: "mcpServers", kind: None, one_list: false, arguments: &[] };

    /// Adds or updates Baton's entry, keeping any other fields that the person has put in it.
    pub(super) fn add(&self, root: &CstObject, commands: &Commands) -> Result<(), EditError> {
        let entry = tree::object_or_new(&tree::object_or_new(root, self.key)?, NAME)?;
        if let Some(kind) = self.kind {
            tree::set(&entry, "type", &json!(kind));
        }
        let mut words = commands.server_arguments(self.arguments);
        if self.one_list {
            words.insert(0, commands.program().to_owned());
            tree::set(&entry, "command", &json!(words));
        } else {
            tree::set(&entry, "command", &json!(commands.program()));
            tree::set(&entry, "args", &json!(words));
        }
        Ok(())
    }

    pub(super) fn remove(&self, root: &CstObject, former_root: &Value) {
        let Some(servers) = tree::object(root, self.key) else { return };
        if !tree::value(&servers, NAME).is_some_and(|entry| read(&entry).is_ours()) {
            return;
        }
        let former = former_root[self.key].get(NAME);
        let Some((former, entry)) = former.zip(tree::object(&servers, NAME)) else {
            tree::property(&servers, NAME).into_iter().for_each(|entry| entry.remove());
            return tree::prune(root, self.key, former_root);
        };
        for key in ["type", "command", "args"] {
            match former.get(key) {
                Some(value) => tree::set(&entry, key, value),
                None => tree::property(&entry, key).into_iter().for_each(|added| added.remove()),
            }
        }
    }

    pub(super) fn find(&self, root: &Value) -> Option<Server> {
        root[self.key].get(NAME).map(read)
    }
}

fn read(entry: &Value) -> Server {
    let home = ["env", "environment"].iter().find_map(|key| entry[key]["BATON_HOME"].as_str());
    Server {
        command: [&entry["command"], &entry["args"]].into_iter().flat_map(words).collect(),
        home_variable: home.map(Into::into),
        enabled: entry["enabled"] != false && entry["disabled"] != true,
    }
}

fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(values) => values.iter().flat_map(words).collect(),
        _ => value.as_str().map(Into::into).into_iter().collect(),
    }
}
