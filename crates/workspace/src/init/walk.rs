//! Finding the instruction files below the root, past whatever is ignored.

use std::path::Path;

use super::Problem;
use super::order::ENTRY_FILES;
use crate::Checkout;
use crate::git::DEADLINE;

/// History, which is never loaded.
const ROOT_FOLDERS: &[&str] = &["archive", "completed", "journal", "logs", "snapshots"];
const FOREIGN_FOLDERS: &[&str] = &[".git", ".secrets", ".venv", "node_modules"];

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

fn from_disk(root: &Path) -> (Vec<String>, Vec<Problem>) {
    let base = root.to_owned();
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .parents(false)
        .require_git(false)
        .filter_entry(move |entry| {
            entry.file_type().is_some_and(|kind| !kind.is_dir())
                || !entry.path().strip_prefix(&base).is_ok_and(is_skipped)
        })
        .build();
    let relative = |path: &Path| {
        path.strip_prefix(root)
            .unwrap_or(path)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    };
    let (mut paths, mut problems) = (Vec::new(), Vec::new());
    for entry in walk {
        match entry {
            Ok(entry) if ENTRY_FILES.iter().any(|name| entry.file_name() == *name) => {
                paths.push(relative(entry.path()));
            }
            Err(ignore::Error::WithPath { path, err }) => {
                let folder = relative(&path);
                let cause =
                    err.io_error().map_or(err.to_string(), |error| error.kind().to_string());
                let message = format!("{folder} was not searched: {cause}.");
                let fix = "Make it readable, or add it to .gitignore.";
                problems.push(Problem::new(&folder, 1, message, fix));
            }
            _ => {}
        }
    }
    (paths, problems)
}
