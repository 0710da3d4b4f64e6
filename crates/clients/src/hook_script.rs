//! Finds Baton's hook in a shell script of the person's own that a hook line starts. Baton never changes such a script.

use std::fs;
use std::path::Path;

use baton_guard::{Layout, PlacedCommand};

use crate::commands::{Commands, joined};
use crate::format::text;
use crate::hook_line::{HookLine, flaw_around, is_assignment};

/// The largest script that is read. A larger file is most likely a compiled program.
const MAX_BYTES: u64 = 16 * 1024;
/// Commands that run a script which need not be executable.
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "source", "."];

pub fn find(line: &str, commands: &Commands) -> Option<HookLine> {
    let layout = Layout::parse(line);
    layout.commands.iter().find_map(|command| {
        let inner = started_by(command, commands)?;
        Some(HookLine {
            renewed: line.to_owned(),
            remainder: Some(line.to_owned()),
            flaw: inner.flaw.or_else(|| flaw_around(line, command, &layout, commands)),
            ..inner
        })
    })
}

/// The hook in the script that `command` starts, by itself or through a shell.
fn started_by(command: &PlacedCommand, commands: &Commands) -> Option<HookLine> {
    let words = command.words.iter().skip_while(|word| is_assignment(word));
    let mut words = words.map(|word| word.text.as_str()).peekable();
    let is_shell = |word: &&str| word.rsplit('/').next().is_some_and(|it| SHELLS.contains(&it));
    let has_shell = words.next_if(is_shell).is_some();
    let script = commands.locate(words.find(|word| !word.starts_with('-'))?)?;
    if fs::metadata(&script).ok()?.len() > MAX_BYTES {
        return None;
    }
    let source = with_arguments(text::peek(&script), &Vec::from_iter(words));
    let interpreter = source.lines().next()?.strip_prefix("#!");
    if interpreter.is_some_and(|words| !words.split_whitespace().any(|word| is_shell(&word))) {
        return None;
    }
    let hook = HookLine::find(&source, commands)?;
    let flaw = match has_shell || is_executable(&script) {
        true => hook.misdirection.clone().or(hook.flaw),
        false => Some("cannot start, since the script is not executable".to_owned()),
    };
    let flaw = flaw.map(|flaw| format!("is in the script {}, and {flaw}", script.display()));
    Some(HookLine { flaw, script: Some(script), ..hook })
}

/// Fills in `$1` and `$@`, by which one script can serve every event.
fn with_arguments(mut source: String, arguments: &[&str]) -> String {
    for (name, values) in [("@", arguments), ("1", arguments.get(..1).unwrap_or_default())] {
        let value = format!(" {}", joined(values.iter().copied()));
        for variable in [r#" "$N""#, r#" "${N}""#, " $N"].iter().filter(|_| !values.is_empty()) {
            source = source.replace(&variable.replace('N', name), &value);
        }
    }
    source
}

fn is_executable(script: &Path) -> bool {
    cfg!(windows) || which::which(script).is_ok()
}
