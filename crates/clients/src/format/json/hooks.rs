//! Baton's entries among the hooks in a JSON file.

use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::tree;
use crate::commands::Commands;
use crate::format::Flaw;

const KEY: &str = "hooks";

pub struct Hooks {
    /// The client's name for each event, and the moment that `baton hook` takes it for.
    pub events: &'static [(&'static str, &'static str)],
    /// Whether an event lists groups of hooks, and not hooks.
    pub grouped: bool,
    /// Whether a hook says that it is a command.
    pub typed: bool,
    /// A hook gives up by itself long before. This is in case it cannot.
    pub timeout: u32,
}

impl Hooks {
    pub const USUAL: Self = Self {
        events: &[
            ("SessionStart", "start"),
            ("PreToolUse", "pre-tool"),
            ("Stop", "stop"),
            ("PreCompact", "compact"),
        ],
        grouped: true,
        typed: true,
        timeout: 10,
    };

    /// A hook that is there keeps its place, since Codex ties its review to that.
    pub(super) fn add(&self, root: &CstObject, commands: &Commands) -> Result<(), Flaw> {
        let events = tree::object_or_new(root, KEY)?;
        for (event, moment) in self.events {
            let list = tree::array_or_new(&events, event)?;
            let present = ours(&list, commands, moment);
            if present.is_empty() {
                list.append(tree::input(&self.entry(&commands.hook_line(moment))));
            }
            for hook in present {
                tree::set(&hook.object, "command", &json!(hook.renewed));
            }
        }
        Ok(())
    }

    pub(super) fn remove(&self, root: &CstObject, former_root: &Value, commands: &Commands) {
        let Some(events) = tree::object(root, KEY) else { return };
        let mut has_removed = false;
        for (event, moment) in self.events {
            let present = tree::array(&events, event).map(|list| ours(&list, commands, moment));
            for hook in present.into_iter().flatten() {
                hook.remove();
                tree::prune(&events, event, &former_root[KEY]);
                has_removed = true;
            }
        }
        if has_removed {
            tree::prune(root, KEY, former_root);
        }
    }

    pub(super) fn are_in(&self, root: &CstObject, commands: &Commands) -> bool {
        let Some(events) = tree::object(root, KEY) else { return false };
        self.events.iter().all(|(event, moment)| {
            let present = tree::array(&events, event).map(|list| ours(&list, commands, moment));
            present.into_iter().flatten().any(|hook| hook.line == hook.renewed)
        })
    }

    fn entry(&self, line: &str) -> Value {
        let hook = match self.typed {
            true => json!({ "type": "command", "command": line, "timeout": self.timeout }),
            false => json!({ "command": line, "timeout": self.timeout }),
        };
        if self.grouped { json!({ KEY: [hook] }) } else { hook }
    }
}

struct Hook {
    object: CstObject,
    line: String,
    renewed: String,
    group: Option<CstObject>,
}

impl Hook {
    /// Its group goes too, unless the person has other hooks there.
    fn remove(self) {
        self.object.remove();
        let is_empty = |group: &CstObject| tree::value(group, KEY) == Some(json!([]));
        if let Some(group) = self.group.filter(is_empty) {
            group.remove();
        }
    }
}

fn ours(list: &CstArray, commands: &Commands, moment: &str) -> Vec<Hook> {
    let objects = |list: &CstArray| list.elements().into_iter().filter_map(|node| node.as_object());
    let members = |entry: CstObject| match tree::array(&entry, KEY) {
        Some(hooks) => objects(&hooks).map(|hook| (hook, Some(entry.clone()))).collect(),
        None => vec![(entry, None)],
    };
    let hook = |(object, group)| {
        let line = tree::value(&object, "command")?.as_str()?.to_owned();
        Some(Hook { renewed: commands.renewed_hook(&line, moment)?, object, line, group })
    };
    objects(list).flat_map(members).filter_map(hook).collect()
}
