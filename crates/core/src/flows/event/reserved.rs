//! Recognises the `baton` commands that only the person may run, which hooks deny to agents, and
//! Baton's own MCP tools, which hooks always allow.

use baton_api::Access;
use baton_api::constraint::ProposedAction;
use baton_clients::ADAPTERS;
use baton_guard::{Action, Command};

const AS_PERSON: &str = "--as-person";
/// The global options of `baton` that are followed by a value, which must not be mistaken for a
/// subcommand.
const OPTIONS_WITH_VALUE: [&str; 2] = ["--workspace", "--home"];

/// The commands reserved for the person that call no daemon operation. The table of operations lists all the other
/// reserved commands.
const WITHOUT_OPERATION: [&str; 2] = ["restore", "service"];
/// With its flag, each of these commands only says what it would do, so an agent may run it.
const PREVIEWS: [(&str, &str); 2] = [("init --adopt", "--check"), ("setup", "--dry-run")];

/// Programs for which `--as-person` is harmless text, such as a search pattern. Any other program
/// given that flag might be Baton under another name, or might run Baton.
const TEXT_ONLY_PROGRAMS: [&str; 7] = ["echo", "printf", "grep", "egrep", "rg", "ag", "git"];

/// How many words after `baton` are examined: enough for the global options and a subcommand.
const WORDS_AFTER_PROGRAM: usize = 10;

/// The first command or flag in the action that only the person may use, if there is one.
pub fn persons_part(action: &Action) -> Option<String> {
    let found = action.commands().iter().find_map(part_of_command);
    found.or_else(|| action.exceeds_limits().then(|| part_of_text(action.text()))?)
}

/// Searches a script that is too long to parse for commands that only the person may run. To be safe,
/// any mention of such a command counts.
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
    if arguments.iter().any(|word| word == AS_PERSON)
        && !TEXT_ONLY_PROGRAMS.contains(&program.as_str())
    {
        return Some(AS_PERSON.to_owned());
    }
    let is_baton = ["baton", "baton.exe"].iter().any(|name| program.eq_ignore_ascii_case(name));
    persons_command(arguments).or_else(|| persons_call(arguments)).filter(|_| is_baton)
}

/// Recognises `baton call OPERATION` for an operation that only the person may call.
fn persons_call(arguments: &[String]) -> Option<String> {
    let ["call", name, ..] = operands(arguments)[..] else { return None };
    let is_persons = baton_api::operation(name).ok()?.access == Access::Person;
    (is_persons && !has(arguments, "--help")).then(|| format!("baton call {name}"))
}

/// If `baton` with these arguments would run a command reserved for the person, returns its name.
pub fn persons_command(arguments: &[String]) -> Option<String> {
    let has = |flag: &str| has(arguments, flag);
    if has("--help") || has("-h") {
        return None;
    }
    let operands = operands(arguments);
    let is_run = |command: &&str| {
        let (flags, words): (Vec<_>, Vec<_>) =
            command.split(' ').partition(|word| word.starts_with('-'));
        operands.starts_with(&words) && flags.iter().all(|flag| has(flag))
    };
    let declared = baton_api::operations().flat_map(|spec| spec.commands).copied();
    let command = declared.chain(WITHOUT_OPERATION).find(is_run)?;
    let is_preview = PREVIEWS.iter().any(|(previewed, flag)| *previewed == command && has(flag));
    (!is_preview).then(|| format!("baton {command}"))
}

/// Whether `flag` is among the arguments. Words after `--` are ignored, since they are file names
/// even if they look like flags.
fn has(arguments: &[String], flag: &str) -> bool {
    let mut flags = arguments.iter().take_while(|word| *word != "--");
    flags.any(|word| word.split('=').next() == Some(flag))
}

fn operands(arguments: &[String]) -> Vec<&str> {
    let mut words = arguments.iter().map(String::as_str);
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        if OPTIONS_WITH_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            operands.push(word);
        }
    }
    operands
}

/// Whether the action calls one of Baton's own MCP tools. These are exempt from rules: they check
/// permissions themselves, and a rule that blocked `approval_request` could never be lifted.
pub fn is_own_tool(action: &ProposedAction, agent: &str) -> bool {
    let Some(name) = action.tool_name.as_deref() else { return false };
    // A tool name without a server prefix may be any server's tool, so it counts only from a client that sends no
    // prefix.
    let clients =
        ADAPTERS.iter().filter(|it| !it.tool_prefix.is_empty() || it.id.as_str() == agent);
    let mut unprefixed = clients.filter_map(|client| name.strip_prefix(client.tool_prefix));
    // `more_tools` is a Baton tool too, but is not in the table of operations: it only gives access
    // to other operations.
    unprefixed.any(|name| {
        name == "more_tools"
            || baton_api::operations().any(|spec| spec.is_tool() && spec.name == name)
    })
}
