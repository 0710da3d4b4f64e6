//! Adds and removes Baton's hooks in a client's JSON configuration.

use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::tree;
use crate::commands::Commands;
use crate::format::EditError;

const KEY: &str = "hooks";

/// The timeout that the client is told to apply. Baton's hooks time out much sooner by themselves, so this is only a
/// backstop.
const TIMEOUT_SECONDS: u32 = 10;

/// An event of a client on which it should run `baton hook`.
pub struct Event {
    /// The client's name for the event, such as `SessionStart`.
    pub name: &'static str,
    /// The matching argument of `baton hook`, such as `start`.
    pub moment: &'static str,
    /// The longest timeout that the client allows for this event, if that is shorter than usual.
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
    /// Events that an earlier release of Baton hooked. Set-up removes those hooks.
    pub retired: &'static [Event],
    /// Whether the client nests an event's hooks in groups, rather than listing them directly.
    pub grouped: bool,
    /// Whether each hook needs a `"type": "command"` field.
    pub typed: bool,
    /// The unit of a hook's `timeout` field: 1 for seconds, 1000 for milliseconds.
    pub units_per_second: u32,
}

impl Hooks {
    /// Hooks on these events, in the shape that most clients share.
    pub const fn on(events: &'static [Event]) -> Self {
        Self { events, retired: &[], grouped: true, typed: true, units_per_second: 1 }
    }

    /// Adds or updates Baton's hooks. An existing hook keeps its position, since a client may record the person's trust
    /// by position.
    pub(super) fn add(&self, root: &CstObject, commands: &Commands) -> Result<(), EditError> {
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
    /// Removes the hook, and also its group unless the person has other hooks there.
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
