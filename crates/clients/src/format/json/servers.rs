//! Baton's entry among the MCP servers in a JSON file.

use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use super::tree;
use crate::commands::{Commands, Server};
use crate::format::{Flaw, NAME};

pub struct Servers {
    /// The property that holds them.
    pub key: &'static str,
    /// An entry's `type`, if it has one.
    pub kind: Option<&'static str>,
    /// Whether `command` lists the arguments too.
    pub one_list: bool,
    /// What this client adds to `baton mcp`.
    pub arguments: &'static [&'static str],
}

impl Servers {
    pub const USUAL: Self = Self { key: "mcpServers", kind: None, one_list: false, arguments: &[] };

    /// Whatever else the person has put in the entry stays.
    pub(super) fn add(&self, root: &CstObject, commands: &Commands) -> Result<(), Flaw> {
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
