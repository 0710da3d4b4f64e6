//! Finds the instruction files in the folders below the root, skipping ignored folders.

use std::path::Path;
use std::rc::Rc;
use std::{fs, io};

use ignore::gitignore::Gitignore;

use super::Problem;
use super::order::ENTRY_FILES;
use crate::Checkout;
use crate::git::DEADLINE;

/// Folders directly in the root that hold past records, and are not searched.
const ROOT_FOLDERS: &[&str] = &["archive", "completed", "journal", "logs", "snapshots"];
const FOREIGN_FOLDERS: &[&str] = &[".git", ".secrets", ".venv", "node_modules"];
/// Files of ignore rules. Where they disagree, the later in this list wins.
const IGNORE_FILES: &[&str] = &[".gitignore", ".ignore"];

pub fn is_skipped(relative: &Path) -> bool {
    ROOT_FOLDERS.iter().any(|folder| relative.starts_with(folder))
        || relative.iter().any(|name| FOREIGN_FOLDERS.iter().any(|folder| name == *folder))
}

/// Returns the paths of the instruction files, unsorted, and a problem for each folder that could not be read.
pub fn instruction_files(root: &Path) -> (Vec<String>, Vec<Problem>) {
    from_git(root).map_or_else(|| from_disk(root), |paths| (paths, Vec::new()))
}

fn is_wanted(path: &str) -> bool {
    ENTRY_FILES.iter().any(|name| {
        path.strip_suffix(name).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    })
}

/// Lists instruction files by asking git, which also knows the files that are tracked although an ignore rule matches
/// them.
fn from_git(root: &Path) -> Option<Vec<String>> {
    let checkout = Checkout::at(root)?;
    let list = ["--no-literal-pathspecs", "ls-files", "-zco", "--exclude-standard", "--", "*.md"];
    let listing = checkout.git(DEADLINE).ok()?.run(list).ok()?;
    let paths = listing.split('\0').filter(|path| is_wanted(path) && !is_skipped(Path::new(path)));
    Some(paths.map(String::from).collect())
}

/// Lists instruction files by walking the folders. To keep large trees fast, only folders and instruction files are
/// matched against ignore rules, and an ignore file is opened only if the folder's listing shows it.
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

/// Lists the sub-folders, instruction files and ignore files in a folder, as pairs of a name and whether it is a
/// folder.
fn notable_entries(folder: &Path) -> io::Result<Vec<(String, bool)>> {
    let notable = fs::read_dir(folder)?.flatten().filter_map(|entry| {
        let (name, is_folder) = (entry.file_name(), entry.file_type().ok()?.is_dir());
        let matters = is_folder || ENTRY_FILES.iter().chain(IGNORE_FILES).any(|one| name == *one);
        Some((matters.then_some(name)?.into_string().ok()?, is_folder))
    });
    Ok(notable.collect())
}
