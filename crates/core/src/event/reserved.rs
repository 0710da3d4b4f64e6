//! Which commands are the person's, and which tools are Baton's own.

use baton_api::Access;
use baton_api::constraint::ProposedAction;
use baton_guard::{Action, Command};

/// The client that does not tell a hook which server a tool is of.
pub const CURSOR: &str = "cursor";
/// What the other clients put before the names of Baton's tools.
const SERVER_PREFIXES: [&str; 3] = ["mcp__baton__", "mcp_baton_", "baton_"];

const AS_PERSON: &str = "--as-person";
/// The global options that take a value.
const VALUED: [&str; 2] = ["--workspace", "--home"];

/// How the person's commands begin. The hooks deny these, and the command line refuses them in an agent's shell.
const PERSONS: &[&[&str]] = &[
    &["agent", "add"],
    &["agent", "grant"],
    &["agent", "revoke"],
    &["agent", "key", "add"],
    &["agent", "key", "revoke"],
    &["artefact", "extend"],
    &["audit"],
    &["backup"],
    &["continue"],
    &["conversation"],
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
    &["service"],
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
    &["work", "archive"],
    &["work", "finish"],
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
    let Command { program, arguments } = command;
    if arguments.iter().any(|word| word == AS_PERSON) && !MENTIONING.contains(&program.as_str()) {
        return Some(AS_PERSON.to_owned());
    }
    let is_baton = ["baton", "baton.exe"].iter().any(|name| program.eq_ignore_ascii_case(name));
    persons_command(arguments).or_else(|| persons_call(arguments)).filter(|_| is_baton)
}

/// A `baton call` of an operation that the daemon would refuse an agent.
fn persons_call(arguments: &[String]) -> Option<String> {
    let ["call", name, ..] = operands(arguments)[..] else { return None };
    let is_persons = baton_api::operation(name).ok()?.access == Access::Person;
    (is_persons && !has(arguments, "--help")).then(|| format!("baton call {name}"))
}

/// The person's command that `baton` would run with these arguments, if it would run one.
pub fn persons_command(arguments: &[String]) -> Option<String> {
    let has = |flag| has(arguments, flag);
    if has("--help") || has("-h") {
        return None;
    }
    let command = match operands(arguments).as_slice() {
        ["init", ..] if has("--adopt") && !has("--check") => "init --adopt".to_owned(),
        ["setup", ..] if has("--dry-run") => return None,
        words => PERSONS.iter().find(|start| words.starts_with(start))?.join(" "),
    };
    Some(format!("baton {command}"))
}

/// After `--`, a word that looks like a flag is a file's name.
fn has(arguments: &[String], flag: &str) -> bool {
    let mut flags = arguments.iter().take_while(|word| *word != "--");
    flags.any(|word| word.split('=').next() == Some(flag))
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
pub fn is_own_tool(action: &ProposedAction, is_cursor: bool) -> bool {
    let Some(name) = action.tool_name.as_deref() else { return false };
    let unprefixed = SERVER_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
    // `more_tools` is no operation, but leads to them.
    unprefixed.or(is_cursor.then_some(name)).is_some_and(|name| {
        name == "more_tools"
            || baton_api::operations().any(|spec| spec.is_tool() && spec.name == name)
    })
}
