//! Finds the files in which a project tells its coding agents what to do, for `baton constraint suggest`.

use std::path::Path;

use ignore::WalkBuilder;
use itertools::Itertools;

use super::files::{self, Unusable};
use super::run::Run;
use super::{Options, Problem, walk};

/// Files in the project's root, in any letter case.
const ROOT_FILES: &[&str] =
    &["agents.md", "claude.md", "claude.local.md", "gemini.md", ".cursorrules"];
const OTHER_FILES: &[&str] = &[".claude/CLAUDE.md", ".github/copilot-instructions.md"];
/// Folders whose Markdown files are all instructions.
const FOLDERS: &[&str] = &[".claude/rules", ".cursor/rules", ".github/instructions"];
const MAX_FILES: usize = 200;

pub struct RuleFile {
    /// The file's path from the project's root.
    pub path: String,
    /// The sub-folder that a nested AGENTS.md or CLAUDE.md speaks for.
    pub folder: Option<String>,
    pub text: String,
}

/// The instruction files that pass the scan for planted instructions or that the person has approved, and why each of
/// the others was left out.
pub fn rule_files(root: &Path, options: &Options) -> (Vec<RuleFile>, Vec<Problem>) {
    let mut run = match Run::open(root, options) {
        Ok(run) => run,
        Err(problem) => return (Vec::new(), vec![problem]),
    };
    let in_root = run.names.iter().filter(|it| ROOT_FILES.contains(&&*it.to_lowercase())).cloned();
    let in_folders = FOLDERS.iter().flat_map(|folder| markdown_in(&run.root, folder));
    let general = in_root.chain(OTHER_FILES.iter().map(|it| (*it).to_owned())).chain(in_folders);
    let (nested, mut problems) = walk::instruction_files(&run.root);
    let nested = nested.into_iter().sorted().filter_map(|path| {
        let folder = path.rsplit_once('/')?.0.to_owned();
        Some((path, Some(folder)))
    });
    let paths = general.map(|path| (path, None)).chain(nested);
    let mut paths = paths.unique_by(|(path, _)| path.clone()).collect_vec();
    if let Some((first, _)) = paths.get(MAX_FILES) {
        let message = format!(
            "There are over {MAX_FILES} instruction files, so those from {first} on were not read."
        );
        problems.push(Problem::new(
            first,
            1,
            message,
            "Add their rules with `baton constraint add`.",
        ));
        paths.truncate(MAX_FILES);
    }

    let mut found = Vec::new();
    for (path, folder) in paths {
        match (run.screen(&path), &run.files[&path]) {
            (Some(source), _) => found.push(RuleFile { path, folder, text: source.text.clone() }),
            (None, Err(Unusable::Missing | Unusable::Empty) | Ok(_)) => {}
            (None, Err(cause)) => problems.push(cause.problem(&path)),
        }
    }
    (found, problems)
}

fn markdown_in(root: &Path, folder: &str) -> Vec<String> {
    let Ok(real) = files::resolve(root, folder) else { return Vec::new() };
    let entries = WalkBuilder::new(&real)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten();
    let paths = entries.filter_map(|entry| {
        let name = entry.path().strip_prefix(&real).ok()?.to_str()?.replace('\\', "/");
        (name.ends_with(".md") || name.ends_with(".mdc")).then(|| format!("{folder}/{name}"))
    });
    paths.take(MAX_FILES).collect()
}
