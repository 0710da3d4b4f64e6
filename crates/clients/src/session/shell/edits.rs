//! Finds the files that a shell script writes, moves or deletes.

use std::path::{Path, PathBuf};

use baton_guard::{Action, Context, Effect, Knowledge, Script, ScriptCommand};

use super::kind::Kind;
use crate::session::text;

const MOST_FILES: usize = 40;

/// Returns the index of the script's last command that changes a file, and the paths of all changed files.
///
/// Formatters are ignored, since they are given many files and change few. So are log files of tests and builds.
pub fn in_script(script: &Script, source: &str, folder: &Path) -> Option<(usize, Vec<PathBuf>)> {
    let is_edit_at =
        |&index: &usize| may_edit(&script.commands[index]) && !writes_log(script, index);
    let last = (0..script.commands.len()).rfind(is_edit_at)?;
    // With a default context there is no project root, so paths are returned as the script spells them, adjusted for
    // any `cd`.
    let action = Action::from_shell(source, Knowledge::builtin(), &Context::default());
    let other_words: Vec<_> = script.commands.iter().flat_map(look_like_paths).collect();
    let mut paths = Vec::new();
    for path in action.effects().iter().filter(|it| is_edit(it)).filter_map(Effect::path) {
        let is_literal =
            !path.contains(['$', '*', '?', '{', '`', '|', ';']) && !path.starts_with('~');
        let is_file =
            path != "." && !other_words.iter().any(|word| Path::new(path).ends_with(word));
        let path = text::safe_path(folder, path).filter(|_| is_literal && is_file);
        paths.extend(path.filter(|path| !paths.contains(path)));
    }
    paths.truncate(MOST_FILES);
    (!paths.is_empty()).then_some((last, paths))
}

/// Whether the command at `index` is a test, build or lint, or is piped from one, so that a file it writes is only a
/// log.
fn writes_log(script: &Script, index: usize) -> bool {
    let piped = script.commands[..index].iter().rev().take_while(|it| it.is_piped).count();
    Kind::of(&script.commands[index - piped]).is_some()
}

/// A cheap test of whether a command could edit files, to skip the full analysis for most commands.
fn may_edit(command: &ScriptCommand) -> bool {
    let has = |wanted: &[&str]| command.words.iter().any(|word| wanted.contains(&word.as_str()));
    command.writes_file
        || match command.program() {
            "sed" | "gsed" | "perl" => command
                .words
                .iter()
                .any(|word| word.starts_with('-') && word.contains('i') && !word.contains(' ')),
            "git" => has(&["mv", "rm", "restore"]) || has(&["checkout"]) && has(&["--"]),
            "python" | "node" => has(&["-", "-c", "-e"]) || command.words.len() == 1,
            program => {
                matches!(program, "apply_patch" | "tee" | "mv" | "cp" | "rm" | "touch" | "sd")
            }
        }
}

/// Arguments that could be mistaken for file paths: `sed`'s `-e` expressions, and the revision that git restores from.
fn look_like_paths(command: &ScriptCommand) -> impl Iterator<Item = &String> {
    command.words.windows(2).filter_map(|pair| match (pair[0].as_str(), pair[1].as_str()) {
        ("-e" | "--source", _) => Some(&pair[1]),
        (_, "--") => Some(&pair[0]),
        _ => None,
    })
}

fn is_edit(effect: &Effect) -> bool {
    let does = |wanted: &[&str]| effect.verbs().any(|verb| wanted.contains(&verb));
    does(&["edit", "write", "create", "delete", "move"])
        && !does(&["format"])
        && !matches!(effect.program(), Some("mkdir" | "mktemp" | "rmdir"))
        && !effect.targets().any(|target| target == "remote")
}
