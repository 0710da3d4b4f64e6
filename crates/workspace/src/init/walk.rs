//! Finding the instruction files below the root, past whatever is ignored.

use std::path::Path;
use std::rc::Rc;
use std::{fs, io};

use ignore::gitignore::Gitignore;

use super::Problem;
use super::order::ENTRY_FILES;
use crate::Checkout;
use crate::git::DEADLINE;

/// History, which is never loaded.
const ROOT_FOLDERS: &[&str] = &["archive", "completed", "journal", "logs", "snapshots"];
const FOREIGN_FOLDERS: &[&str] = &[".git", ".secrets", ".venv", "node_modules"];
/// The later wins.
const IGNORE_FILES: &[&str] = &[".gitignore", ".ignore"];

pub fn is_skipped(relative: &Path) -> bool {
    ROOT_FOLDERS.iter().any(|folder| relative.starts_with(folder))
        || relative.iter().any(|name| FOREIGN_FOLDERS.iter().any(|folder| name == *folder))
}

/// The paths, in no order, and the folders that could not be entered.
pub fn instruction_files(root: &Path) -> (Vec<String>, Vec<Problem>) {
    from_git(root).map_or_else(|| from_disk(root), |paths| (paths, Vec::new()))
}

fn is_wanted(path: &str) -> bool {
    ENTRY_FILES.iter().any(|name| {
        path.strip_suffix(name).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    })
}

/// Git also knows the files that are tracked although an ignore rule matches them.
fn from_git(root: &Path) -> Option<Vec<String>> {
    let checkout = Checkout::at(root)?;
    let list = ["--no-literal-pathspecs", "ls-files", "-zco", "--exclude-standard", "--", "*.md"];
    let listing = checkout.git(DEADLINE).ok()?.run(list).ok()?;
    let paths = listing.split('\0').filter(|path| is_wanted(path) && !is_skipped(Path::new(path)));
    Some(paths.map(String::from).collect())
}

/// Only folders and instruction files are matched against ignore rules, and only the ignore files
/// that a listing shows are opened. So any other file costs no more than its name.
fn from_disk(root: &Path) -> (Vec<String>, Vec<Problem>) {
    let (mut paths, mut problems) = (Vec::new(), Vec::new());
    let mut pending = vec![(String::new(), Vec::<Rc<Gitignore>>::new())];
    while let Some((prefix, mut rules)) = pending.pop() {
        let folder = root.join(&prefix);
        let entries = match notable_entries(&folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => {
                let name = prefix.trim_end_matches('/');
                let message = format!("{name} was not searched: {}.", error.kind());
                let fix = "Make it readable, or add it to .gitignore.";
                problems.push(Problem::new(name, 1, message, fix));
                continue;
            }
        };
        let listed =
            IGNORE_FILES.iter().filter(|file| entries.iter().any(|(name, _)| name == *file));
        let files = listed.map(|name| folder.join(name)).filter(|file| file.is_file());
        rules.extend(files.map(|file| Rc::new(Gitignore::new(file).0)));
        for (name, is_folder) in entries {
            let path = format!("{prefix}{name}");
            let mut verdicts =
                rules.iter().rev().map(|rule| rule.matched(folder.join(&name), is_folder));
            if verdicts.find(|one| !one.is_none()).is_some_and(|one| one.is_ignore()) {
                continue;
            }
            if is_folder && !is_skipped(Path::new(&path)) {
                pending.push((path + "/", rules.clone()));
            } else if is_wanted(&path) {
                paths.push(path);
            }
        }
    }
    (paths, problems)
}

/// The folders, instruction files and ignore files in a folder, and whether each is a folder.
fn notable_entries(folder: &Path) -> io::Result<Vec<(String, bool)>> {
    let notable = fs::read_dir(folder)?.flatten().filter_map(|entry| {
        let (name, is_folder) = (entry.file_name(), entry.file_type().ok()?.is_dir());
        let matters = is_folder || ENTRY_FILES.iter().chain(IGNORE_FILES).any(|one| name == *one);
        Some((matters.then_some(name)?.into_string().ok()?, is_folder))
    });
    Ok(notable.collect())
}
