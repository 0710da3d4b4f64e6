//! The setting in a JSON file that lets Baton's tools run without the person being asked.

use jsonc_parser::cst::CstObject;
use serde_json::Value;

use super::tree;
use crate::format::NAME;

pub struct Permission {
    /// The objects that lead to the setting, from the top of the file.
    pub path: &'static [&'static str],
    pub key: &'static str,
    pub grant: Grant,
}

pub enum Grant {
    /// The setting's value. One that the person has given it stays.
    Value(Value),
    /// An item of the list that the setting is.
    Item(&'static str),
}

impl Permission {
    /// Does nothing where the person has given the path another shape, such as one answer for all tools.
    pub(super) fn add(&self, root: &CstObject) -> Option<()> {
        let step = |object: CstObject, key: &&str| tree::object_or_new(&object, key).ok();
        let parent = self.path.iter().try_fold(root.clone(), step)?;
        match &self.grant {
            Grant::Value(_) if tree::property(&parent, self.key).is_some() => {}
            // Where the last rule that matches wins, the person's rules for single tools must stay later.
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

    /// Whether adding it would grant it.
    pub(super) fn is_missing(&self, root: &CstObject) -> bool {
        let is_in = || root.to_serde_value().is_some_and(|root| self.is_in(&root));
        !is_in() && self.add(root).is_some() && is_in()
    }
}
