//! Decides how a client's lists of hooks must change, whichever kind of file holds them.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::commands::{Commands, joined};
use crate::hook_line::HookLine;
use crate::hook_script;

/// The key of the lists of hooks in a file, and of the hooks in a group.
pub const KEY: &str = "hooks";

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
    /// A pattern for the names of the tools on which the hook runs, if not on all.
    pub matcher: Option<&'static str>,
}

impl Event {
    pub const fn new(name: &'static str, moment: &'static str) -> Self {
        Self { name, moment, most_seconds: None, matcher: None }
    }

    pub const fn only_for(self, tools: &'static str) -> Self {
        Self { matcher: Some(tools), ..self }
    }

    pub const fn within(self, seconds: u32) -> Self {
        Self { most_seconds: Some(seconds), ..self }
    }

    fn is_served_by(&self, hook: &Listed, line: &HookLine) -> bool {
        hook.place.event == self.name && line.moment == self.moment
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
    /// The lists of hooks in another file of the client, from which Baton's hooks are moving to this one. They keep what
    /// the person has made of them.
    pub moving_from: Option<Value>,
}

/// Where a hook is in a file's lists of hooks.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub event: String,
    /// The index in the event's list.
    pub entry: usize,
    /// The index in the group, if the entry is a group.
    pub member: Option<usize>,
}

/// One change to a file's lists of hooks. Steps come in an order in which none moves a hook that a later one names.
pub enum Step {
    /// Gives a hook a new command line.
    Rewrite(Place, String),
    /// Removes a hook, and its group if that leaves it empty.
    Remove(Place),
    /// Adds an entry to the end of an event's list.
    Append(String, Value),
}

/// A hook of anyone's in a file.
pub struct Listed<'a> {
    pub place: Place,
    pub hook: &'a Value,
    /// The hook's group, or the hook itself if it is in none. This holds the `matcher`.
    pub entry: &'a Value,
}

impl<'a> Listed<'a> {
    /// Every hook in `lists`, which is an object with a list for each event.
    pub fn all(lists: &'a Value) -> Vec<Self> {
        let mut found = Vec::new();
        for (event, list) in lists.as_object().into_iter().flatten() {
            for (index, entry) in list.as_array().into_iter().flatten().enumerate() {
                let listed = |member, hook| Self {
                    place: Place { event: event.clone(), entry: index, member },
                    hook,
                    entry,
                };
                match entry[KEY].as_array() {
                    Some(hooks) => {
                        found.extend(hooks.iter().enumerate().map(|(at, it)| listed(Some(at), it)));
                    }
                    None => found.push(listed(None, entry)),
                }
            }
        }
        found
    }

    /// Baton's hooks in `lists`.
    pub fn batons(lists: &'a Value, commands: &Commands) -> Vec<(Self, HookLine)> {
        let with_line = |hook: Self| hook.as_batons(commands).map(|line| (hook, line));
        Self::all(lists).into_iter().filter_map(with_line).collect()
    }

    pub fn as_batons(&self, commands: &Commands) -> Option<HookLine> {
        let line = self.line();
        HookLine::find(&line, commands).or_else(|| hook_script::find(&line, commands))
    }

    /// The hook's command line. Claude Code also takes a program with separate `args`, which it runs without a shell.
    fn line(&self) -> String {
        let command = self.hook["command"].as_str().unwrap_or_default();
        match self.hook["args"].as_array() {
            Some(args) => {
                joined([command].into_iter().chain(args.iter().filter_map(Value::as_str)))
            }
            None => command.to_owned(),
        }
    }

    fn take_out(self, line: HookLine) -> Option<Step> {
        match line.remainder {
            _ if line.script.is_some() => None,
            Some(remainder) => Some(Step::Rewrite(self.place, remainder)),
            None => Some(Step::Remove(self.place)),
        }
    }
}

impl Hooks {
    /// Hooks on these events, in the shape that most clients share.
    pub const fn on(events: &'static [Event]) -> Self {
        Self {
            events,
            retired: &[],
            grouped: true,
            typed: true,
            units_per_second: 1,
            moving_from: None,
        }
    }

    /// The steps that add or update Baton's hooks. New hooks go last, since a client may record the person's trust in a
    /// hook by its position.
    pub(super) fn adding(&self, lists: &Value, commands: &Commands) -> Vec<Step> {
        let present = Listed::batons(lists, commands);
        let is_missing =
            |event: &&Event| !present.iter().any(|(it, line)| event.is_served_by(it, line));
        let missing = self.events.iter().filter(is_missing);
        let mut steps: Vec<Step> =
            missing.flat_map(|event| self.new_entries(event, commands)).collect();
        let repeats = self.repeats(&present, commands);
        for (hook, line) in present.into_iter().rev() {
            let is_retired = self.retired.iter().any(|event| event.is_served_by(&hook, &line));
            if is_retired || repeats.contains(&hook.place) {
                steps.extend(hook.take_out(line));
            } else if line.renewed != hook.line() {
                steps.push(Step::Rewrite(hook.place, line.renewed));
            }
        }
        steps
    }

    /// The steps that remove Baton's hooks, on whatever events the person has put them.
    pub(super) fn removing(lists: &Value, commands: &Commands) -> Vec<Step> {
        let present = Listed::batons(lists, commands).into_iter().rev();
        present.filter_map(|(hook, line)| hook.take_out(line)).collect()
    }

    /// The person's scripts in which a hook of Baton's runs.
    pub(super) fn scripts(lists: &Value, commands: &Commands) -> Vec<PathBuf> {
        Listed::batons(lists, commands).into_iter().filter_map(|(_, line)| line.script).collect()
    }

    /// Whether every event has Baton's hook, and set-up would change none of them.
    pub(super) fn are_in(&self, lists: &Value, commands: &Commands) -> bool {
        !self.events.is_empty() && self.adding(lists, commands).is_empty()
    }

    /// For each hook of Baton's that the person's edits keep from working, its event and the cause.
    pub(super) fn flaws(&self, lists: &Value, commands: &Commands) -> Vec<(&'static str, String)> {
        let present = Listed::batons(lists, commands);
        let flaw_of = |event: &Event| {
            let hooks = present.iter().filter(|(hook, line)| event.is_served_by(hook, line));
            let flaws =
                hooks.map(|(hook, line)| line.flaw.clone().or_else(|| self.flaw(event, hook)));
            // One sound hook is enough for an event.
            Some((event.name, flaws.collect::<Option<Vec<_>>>()?.pop()?))
        };
        self.events.iter().filter_map(flaw_of).collect()
    }

    fn flaw(&self, event: &Event, Listed { hook, entry, .. }: &Listed) -> Option<String> {
        let matcher = entry["matcher"].as_str().unwrap_or_default().trim();
        // A prompt and the end of a turn have nothing to match, so clients ignore a matcher there.
        let heeds_matcher = event.moment != "prompt" && !event.name.eq_ignore_ascii_case("stop");
        let is_narrowed = !matches!(matcher, "" | "*" | ".*") && event.matcher != Some(matcher);
        let is_hurried = |timeout: f64| 0.0 < timeout && timeout < self.units_per_second.into();
        Some(match () {
            () if self.typed && hook["type"] != "command" => "lacks the type `command`".into(),
            () if heeds_matcher && is_narrowed => {
                format!("runs only where its `matcher`, `{matcher}`, fits")
            }
            () if hook["if"].is_string() => "runs only where its `if` fits".into(),
            () if hook["async"] == true && matches!(event.moment, "start" | "pre-tool") => {
                "is `async`, so the client does not wait for its answer".into()
            }
            () if hook["timeout"].as_f64().is_some_and(is_hurried) => {
                "has a `timeout` of less than a second".into()
            }
            () => return None,
        })
    }

    /// The hooks that are just as set-up writes them, although the event has an adapted one too. Release 0.1 added such
    /// a second hook, because it did not recognise the first.
    fn repeats(&self, present: &[(Listed, HookLine)], commands: &Commands) -> Vec<Place> {
        let is_plain = |line: &HookLine| line.renewed == commands.hook_line(&line.moment);
        let mut repeats = Vec::new();
        for event in self.events {
            let sound = present.iter().filter(|(hook, line)| {
                event.is_served_by(hook, line) && self.flaw(event, hook).is_none()
            });
            let (plain, adapted): (Vec<_>, Vec<_>) = sound.partition(|(_, line)| is_plain(line));
            // A script may run the hook only in some cases, so it does not make the plain hook needless.
            if adapted.iter().any(|(_, line)| line.flaw.is_none() && line.script.is_none()) {
                repeats.extend(plain.into_iter().map(|(hook, _)| hook.place.clone()));
            }
        }
        repeats
    }

    fn new_entries(&self, event: &Event, commands: &Commands) -> Vec<Step> {
        let moving = self.moving_from.iter().flat_map(|lists| Listed::batons(lists, commands));
        // A line that also runs a command of the person's stays where it is, without Baton's part.
        let moving =
            moving.filter(|(it, line)| event.is_served_by(it, line) && line.remainder.is_none());
        let moved = moving.map(|(Listed { hook, entry, .. }, line)| {
            let (mut hook, mut group) = (hook.clone(), entry.clone());
            hook["command"] = line.renewed.into();
            group[KEY] = json!([hook]);
            group
        });
        let mut entries: Vec<Value> = moved.collect();
        if entries.is_empty() {
            entries.push(self.entry(event, commands));
        }
        entries.into_iter().map(|entry| Step::Append(event.name.to_owned(), entry)).collect()
    }

    fn entry(&self, event: &Event, commands: &Commands) -> Value {
        let line = commands.hook_line(event.moment);
        let timeout = event.most_seconds.unwrap_or(TIMEOUT_SECONDS) * self.units_per_second;
        let hook = match self.typed {
            true => json!({ "type": "command", "command": line, "timeout": timeout }),
            false => json!({ "command": line, "timeout": timeout }),
        };
        let mut entry = if self.grouped { json!({ KEY: [hook] }) } else { hook };
        if let Some(matcher) = event.matcher {
            entry["matcher"] = matcher.into();
        }
        entry
    }
}
