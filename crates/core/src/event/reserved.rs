//! Which commands are the person's, and which tools are Baton's own.

use baton_api::Access;
use baton_guard::{Action, Command};

const AS_PERSON: &str = "--as-person";
/// The global options that take a value.
const VALUED: [&str; 2] = ["--workspace", "--home"];

/// How the commands begin whose operation is the person's.
const PERSONS: &[&[&str]] = &[
    &["agent", "add"],
    &["agent", "grant"],
    &["agent", "revoke"],
    &["agent", "key", "add"],
    &["agent", "key", "revoke"],
    &["artefact", "extend"],
    &["audit"],
    &["backup"],
    &["erase"],
    &["export"],
    &["import"],
    &["keys"],
    &["lease", "release"],
    &["memory", "pin"],
    &["memory", "unpin"],
    &["restore"],
    &["review"],
    &["secrets"],
    &["setup"],
    &["sharing"],
    &["sync", "auto"],
    &["sync", "cap"],
    &["sync", "init"],
    &["sync", "invite"],
    &["sync", "join"],
    &["sync", "keep-local"],
    &["sync", "leave"],
    &["sync", "remote"],
    &["sync", "remove"],
    &["ui"],
    &["workspace"],
];

/// These take `--as-person` for text. Any other program may be Baton under another name, or may run it.
const MENTIONING: [&str; 7] = ["echo", "printf", "grep", "egrep", "rg", "ag", "git"];

/// Enough for Baton's global options and a command's name.
const WORDS_AFTER_PROGRAM: usize = 10;

/// What in the action is the person's, if anything is.
pub fn persons_part(action: &Action) -> Option<String> {
    let found = action.commands().iter().find_map(part_of_command);
    found.or_else(|| action.exceeds_limits().then(|| part_of_text(action.text()))?)
}

/// In a script that was too long to read, a mention counts as a command.
fn part_of_text(text: &str) -> Option<String> {
    if text.contains(AS_PERSON) {
        return Some(AS_PERSON.to_owned());
    }
    text.split("baton ").skip(1).find_map(|after| {
        let words = after.split(['\n', ';', '&', '|', ')', '`']).next()?.split_whitespace();
        let words = words.take(WORDS_AFTER_PROGRAM).map(|word| word.replace(['"', '\''], ""));
        part_of_command(&Command { program: "baton".to_owned(), arguments: words.collect() })
    })
}

fn part_of_command(command: &Command) -> Option<String> {
    let has = |word: &str| command.arguments.iter().any(|argument| argument == word);
    if has(AS_PERSON) && !MENTIONING.contains(&command.program.as_str()) {
        return Some(AS_PERSON.to_owned());
    }
    if !command.program.eq_ignore_ascii_case("baton") || has("--help") || has("-h") {
        return None;
    }
    match operands(&command.arguments).as_slice() {
        ["call", name, ..] => {
            let spec = baton_api::operation(name).ok()?;
            (spec.access == Access::Person).then(|| format!("baton call {name}"))
        }
        ["setup", ..] if has("--dry-run") => None,
        words => {
            let start = PERSONS.iter().find(|start| words.starts_with(start))?;
            Some(format!("baton {}", start.join(" ")))
        }
    }
}

fn operands(arguments: &[String]) -> Vec<&str> {
    let mut words = arguments.iter().map(String::as_str);
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        if VALUED.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            operands.push(word);
        }
    }
    operands
}

/// Baton's tools have their own checks, and a rule that stopped `approval_request` could never be lifted.
pub fn is_own_tool(name: &str) -> bool {
    // Cursor does not say which server a tool is of. `more_tools` is no operation, but leads to them.
    ["mcp__baton__", "mcp_baton_", "baton_"].iter().any(|prefix| name.starts_with(prefix))
        || name == "more_tools"
        || baton_api::operations().any(|spec| spec.is_tool() && spec.name == name)
}
