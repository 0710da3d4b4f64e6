//! A setting in a JSON file that lets the model use Baton's tools without the person being asked.

use jsonc_parser::cst::CstObject;
use serde_json::Value;

use super::{Servers, tree};
use crate::format::NAME;

pub struct Permission {
    /// The keys of the nested objects that lead to the setting, from the top of the file.
    pub path: &'static [&'static str],
    pub key: &'static str,
    pub grant: Grant,
}

pub enum Grant {
    /// Set the setting to this value, unless the person has already set it.
    Value(Value),
    /// The setting is a list; add this item to it.
    Item(&'static str),
}

impl Permission {
    /// A setting in Baton's own entry among the client's `mcpServers`.
    pub fn on_server(key: &'static str, value: Value) -> Self {
        Self { path: &[Servers::USUAL.key, NAME], key, grant: Grant::Value(value) }
    }

    /// Adds the permission. Does nothing if the person's settings have another shape there, such as a single value for
    /// all tools.
    pub(super) fn add(&self, root: &CstObject) -> Option<()> {
        let step = |object: CstObject, key: &&str| tree::object_or_new(&object, key).ok();
        let parent = self.path.iter().try_fold(root.clone(), step)?;
        match &self.grant {
            Grant::Value(_) if tree::property(&parent, self.key).is_some() => {}
            // Insert before the person's rules for individual Baton tools, so that those still apply in a client where
            // the last matching rule wins.
            Grant::Value(value) => {
                let rules = parent.properties();
                let first_of_theirs = rules.iter().position(|rule| {
                    rule.decoded_name().is_some_and(|name| name.starts_with(NAME))
                });
                parent.insert(first_of_theirs.unwrap_or(rules.len()), self.key, tree::input(value));
            }
            Grant::Item(item) => {
                let list = tree::array_or_new(&parent, self.key).ok()?;
                if !self.is_in(&root.to_serde_value()?) {
                    list.append((*item).into());
                }
            }
        }
        Some(())
    }

    pub(super) fn remove(&self, root: &CstObject, former_root: &Value) {
        if root.to_serde_value().is_some_and(|root| self.is_in(&root)) {
            self.remove_below(root, self.path, former_root);
        }
    }

    fn remove_below(&self, object: &CstObject, path: &[&str], former: &Value) -> Option<()> {
        match (path, &self.grant) {
            ([key, rest @ ..], _) => {
                self.remove_below(&tree::object(object, key)?, rest, &former[key]);
                tree::prune(object, key, former);
            }
            ([], Grant::Value(_)) => tree::property(object, self.key)?.remove(),
            ([], Grant::Item(item)) => {
                let mut items = tree::array(object, self.key)?.elements().into_iter();
                items.rfind(|node| node.to_serde_value().is_some_and(|it| it == *item))?.remove();
                tree::prune(object, self.key, former);
            }
        }
        Some(())
    }

    pub(super) fn is_in(&self, root: &Value) -> bool {
        let setting = &self.path.iter().fold(root, |value, key| &value[key])[self.key];
        match &self.grant {
            Grant::Value(value) => setting == value,
            Grant::Item(item) => {
                setting.as_array().is_some_and(|items| items.iter().any(|it| it == item))
            }
        }
    }

    /// Whether the permission is absent and set-up would be able to add it.
    pub(super) fn is_missing(&self, root: &CstObject) -> bool {
        let is_in = || root.to_serde_value().is_some_and(|root| self.is_in(&root));
        !is_in() && self.add(root).is_some() && is_in()
    }
}
