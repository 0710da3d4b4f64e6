//! Builds `baton --help`, with commands in groups and with examples.
//!
//! This is done only after parsing has failed (which is how clap reports `--help`), so ordinary commands do not pay for
//! it.

use std::fmt::Write;

use clap::builder::StyledStr;
use clap::{Command, CommandFactory, FromArgMatches};

use crate::Arguments;

/// The headings of the help, and the commands under each. Any other command is listed under [`UNGROUPED`].
const GROUPS: &[(&str, &[&str])] = &[
    ("Get started", &["setup", "demo", "ui", "doctor", "completions", "man"]),
    (
        "Work",
        &[
            "continue",
            "resume",
            "log",
            "search",
            "work",
            "conversation",
            "handoff",
            "review",
            "lease",
        ],
    ),
    ("Memory and rules", &["memory", "constraint", "artefact"]),
    ("Projects", &["init", "boot", "scan", "workspace"]),
    ("Agents", &["agent", "container", "sharing", "audit", "mcp", "hook", "call"]),
    ("Data", &["sync", "backup", "restore", "export", "import", "verify", "erase", "rebuild"]),
    ("This machine", &["status", "serve", "stop", "service", "model", "secrets", "keys"]),
];
const UNGROUPED: &str = "Other commands";

/// Example command lines, without the leading `baton`. Each is shown in the help of its subcommand and of that
/// subcommand's parents.
const EXAMPLES: &[&str] = &[
    "setup --dry-run",
    "continue",
    "continue codex",
    "continue gemini --work wk_7k2m",
    "continue --print",
    "resume",
    "resume login --budget 500",
    "log --since yesterday",
    "log --since 2w --all",
    "search upload retries",
    "search src/upload.rs",
    "work list --status blocked --all",
    "work show wk_7k2m",
    "work log wk_7k2m",
    "work diff cp_4xq9 cp_b81z",
    "work restore wk_7k2m --dry-run",
    "conversation list",
    "conversation show cv_3n8w",
    "container add shop-box",
    "container add shop-box --at /app",
    "handoff list",
    "handoff create wk_7k2m --with-changes -o task.json",
    "handoff save ho_9d3f handoff.json",
    "handoff accept handoff.json --agent codex",
    "review list",
    "review resolve rv_2c8n --keep f_h5t0",
    "review resolve rv_6p1w --approve",
    "lease release pc_3v7r --reason 'The agent has gone'",
    "memory add api port 8080",
    "memory search why sqlite",
    "memory history api port",
    "memory pin f_h5t0",
    "constraint add 'Never force-push to main'",
    "constraint check 'git push --force origin main'",
    "artefact put build.log --origin make",
    "artefact get art_5e1c --tail 20",
    "init --check",
    "init --adopt",
    "scan AGENTS.md",
    "workspace add ~/code",
    "workspace link ../shop-fork",
    "agent add ci",
    "agent grant ci --deny handoffs,sharing",
    "agent key add ci --label 'new runner'",
    "sharing off --agent gemini",
    "audit --agent codex",
    "mcp --agent claude --tools core",
    "call --list",
    r#"call query_facts '{"query":"port"}'"#,
    "sync",
    "sync init /media/stick --name desk",
    "sync join s3://notes/team --invite CODE",
    "sync remove laptop",
    "sync keep-local ~/code/client-work",
    "sync carry on",
    "sync auto off",
    "backup baton.tar",
    "restore baton.tar --yes",
    "export everything.jsonl",
    "export login.jsonl --work wk_7k2m",
    "import notes --dry-run",
    "verify",
    "verify everything.jsonl",
    "erase f_h5t0 --all-versions --yes",
    "secrets move keychain",
    "completions bash > ~/.local/share/bash-completion/completions/baton",
    "completions fish > ~/.config/fish/completions/baton.fish",
    "man ~/.local/share/man/man1",
];

const FIRST_EXAMPLES: &[&str] = &[
    "continue codex",
    "setup --dry-run",
    "resume",
    "memory search why sqlite",
    "constraint add 'Never force-push to main'",
];

const FOOTNOTE: &str = "`baton COMMAND --help` says more. The start of an id will do for the whole.\n\
                        Exit status: 0 done, 1 refused or failed a check, 2 wrong usage, 3 not running.";

/// Parses the command line. For `--help` or a mistake, the returned error holds the full help or the message.
pub fn parse() -> Result<Arguments, clap::Error> {
    let read = |command: Command| Arguments::from_arg_matches(&command.try_get_matches()?);
    read(Arguments::command()).or_else(|_| read(explained()))
}

pub fn explained() -> Command {
    let root = with_examples(Arguments::command(), "");
    let heading = *root.get_styles().get_header();
    let template = format!(
        "{{about-with-newline}}\n{heading}Usage:{heading:#} {{usage}}\n{}\n{heading}Options:{heading:#}\n{{options}}{{after-help}}",
        groups(&root)
    );
    let after = format!("{}\n{FOOTNOTE}", examples(&root, FIRST_EXAMPLES).ansi());
    // Clear the global options' heading, because the template's `{options}` lists only options that have none.
    root.mut_args(|option| option.help_heading(None)).help_template(template).after_help(after)
}

fn groups(root: &Command) -> String {
    let (heading, literal) = (root.get_styles().get_header(), root.get_styles().get_literal());
    let shown = || root.get_subcommands().filter(|command| !command.is_hide_set());
    let names = || shown().map(Command::get_name);
    let is_grouped = |name: &&str| GROUPS.iter().any(|(_, names)| names.contains(name));
    let ungrouped = Vec::from_iter(names().filter(|name| !is_grouped(name)));
    let width = names().map(str::len).max().unwrap_or(0);

    let mut text = String::new();
    for (title, names) in GROUPS.iter().copied().chain([(UNGROUPED, ungrouped.as_slice())]) {
        let commands = names.iter().filter_map(|name| shown().find(|it| it.get_name() == *name));
        for (row, command) in commands.enumerate() {
            if row == 0 {
                let _ = writeln!(text, "\n{heading}{title}:{heading:#}");
            }
            let (name, about) = (command.get_name(), command.get_about().cloned());
            let _ = writeln!(
                text,
                "  {literal}{name:width$}{literal:#}  {}",
                about.unwrap_or_default()
            );
        }
    }
    text
}

/// Adds examples to the help of each subcommand of `command`. `path` is the subcommand names that lead to `command`,
/// each followed by a space.
fn with_examples(command: Command, path: &str) -> Command {
    command.mut_subcommands(|command| {
        let path = format!("{path}{} ", command.get_name());
        let own = EXAMPLES.iter().filter(|example| format!("{example} ").starts_with(&path));
        let own = Vec::from_iter(own.copied());
        let command = with_examples(command, &path);
        if own.is_empty() {
            return command;
        }
        let text = examples(&command, &own);
        command.after_help(text)
    })
}

fn examples(command: &Command, lines: &[&str]) -> StyledStr {
    let heading = command.get_styles().get_header();
    let lines = String::from_iter(lines.iter().map(|line| format!("  baton {line}\n")));
    format!("{heading}Examples:{heading:#}\n{lines}").into()
}
