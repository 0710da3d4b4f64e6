//! Baton's entries among the hooks in a JSON file.

use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::tree;
use crate::commands::Commands;
use crate::format::Flaw;

const KEY: &str = "hooks";

/// A hook gives up by itself long before. This is in case it cannot.
const TIMEOUT_SECONDS: u32 = 10;

/// One of a client's events, on which it is to run `baton hook`.
pub struct Event {
    /// The client's name for it.
    pub name: &'static str,
    /// The moment that `baton hook` takes it for.
    pub moment: &'static str,
    /// The longest timeout that the client allows for it, if that is short.
    pub most_seconds: Option<u32>,
}

impl Event {
    pub const fn new(name: &'static str, moment: &'static str) -> Self {
        Self { name, moment, most_seconds: None }
    }

    pub const fn within(self, seconds: u32) -> Self {
        Self { most_seconds: Some(seconds), ..self }
    }
}

pub struct Hooks {
    pub events: &'static [Event],
    /// Events that an earlier release had a hook on, which is now taken out.
    pub retired: &'static [Event],
    /// Whether an event lists groups of hooks, and not hooks.
    pub grouped: bool,
    /// Whether a hook says that it is a command.
    pub typed: bool,
    /// The unit of a hook's timeout.
    pub units_per_second: u32,
}

impl Hooks {
    /// Hooks on these events, in the shape that most clients share.
    pub const fn on(events: &'static [Event]) -> Self {
        Self { events, retired: &[], grouped: true, typed: true, units_per_second: 1 }
    }

    /// A hook that is there keeps its place, since a client may tie the person's trust to that.
    pub(super) fn add(&self, root: &CstObject, commands: &Commands) -> Result<(), Flaw> {
        let lists = tree::object_or_new(root, KEY)?;
        for event in self.events {
            let list = tree::array_or_new(&lists, event.name)?;
            let present = ours(&lists, event, commands);
            if present.is_empty() {
                list.append(tree::input(&self.entry(event, commands)));
            }
            for hook in present {
                tree::set(&hook.object, "command", &json!(hook.renewed));
            }
        }
        take_out(&lists, self.retired, &Value::Null, commands);
        Ok(())
    }

    pub(super) fn remove(&self, root: &CstObject, former_root: &Value, commands: &Commands) {
        let Some(lists) = tree::object(root, KEY) else { return };
        if take_out(&lists, self.events.iter().chain(self.retired), &former_root[KEY], commands) {
            tree::prune(root, KEY, former_root);
        }
    }

    pub(super) fn are_in(&self, root: &CstObject, commands: &Commands) -> bool {
        let Some(lists) = tree::object(root, KEY) else { return false };
        self.events
            .iter()
            .all(|event| ours(&lists, event, commands).iter().any(|hook| hook.line == hook.renewed))
    }

    fn entry(&self, event: &Event, commands: &Commands) -> Value {
        let line = commands.hook_line(event.moment);
        let timeout = event.most_seconds.unwrap_or(TIMEOUT_SECONDS) * self.units_per_second;
        let hook = match self.typed {
            true => json!({ "type": "command", "command": line, "timeout": timeout }),
            false => json!({ "command": line, "timeout": timeout }),
        };
        if self.grouped { json!({ KEY: [hook] }) } else { hook }
    }
}

/// Removes Baton's hooks on these events, and says whether there were any.
fn take_out<'a>(
    lists: &CstObject,
    events: impl IntoIterator<Item = &'a Event>,
    former_lists: &Value,
    commands: &Commands,
) -> bool {
    let mut has_removed = false;
    for event in events {
        for hook in ours(lists, event, commands) {
            hook.remove();
            tree::prune(lists, event.name, former_lists);
            has_removed = true;
        }
    }
    has_removed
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

fn ours(lists: &CstObject, event: &Event, commands: &Commands) -> Vec<Hook> {
    let Some(list) = tree::array(lists, event.name) else { return Vec::new() };
    let objects = |list: &CstArray| list.elements().into_iter().filter_map(|node| node.as_object());
    let members = |entry: CstObject| match tree::array(&entry, KEY) {
        Some(hooks) => objects(&hooks).map(|hook| (hook, Some(entry.clone()))).collect(),
        None => vec![(entry, None)],
    };
    let hook = |(object, group)| {
        let line = tree::value(&object, "command")?.as_str()?.to_owned();
        Some(Hook { renewed: commands.renewed_hook(&line, event.moment)?, object, line, group })
    };
    objects(&list).flat_map(members).filter_map(hook).collect()
}
