//! Snapshots of real repositories in temporary folders.

mod capturing;
mod restoring;
mod round_trip;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::restore::{Plan, Refusal, Source};
use super::{Content, ContentStore, HashCache, Omission, Setting, Snapshot};
use crate::tests::Project;

#[derive(Default)]
struct Store(RefCell<HashMap<Content, Vec<u8>>>);

impl ContentStore for Store {
    fn has(&self, content: Content) -> bool {
        self.0.borrow().contains_key(&content)
    }

    fn read_unchecked(&self, content: Content) -> io::Result<Vec<u8>> {
        self.0.borrow().get(&content).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

impl Store {
    fn capture(&self, project: &Project) -> Snapshot {
        self.capture_after(project, &[])
    }

    /// The snapshot goes through JSON, as it does when it is stored.
    fn capture_after(&self, project: &Project, earlier: &[&Snapshot]) -> Snapshot {
        let setting = Setting { store: self, earlier, data_folder: None };
        let capture = project.checkout().capture(&setting, &mut HashCache::default()).unwrap();
        self.0.borrow_mut().extend(capture.new_contents);
        serde_json::from_str(&serde_json::to_string(&capture.snapshot).unwrap()).unwrap()
    }

    fn source<'a>(&'a self, snapshot: &'a Snapshot) -> Source<'a> {
        Source { snapshot, bundle: None, replaces: None, ancestor: None, store: self }
    }

    fn restore(&self, project: &Project, snapshot: &Snapshot) {
        restore(project, &self.source(snapshot)).unwrap();
    }
}

fn restore(project: &Project, source: &Source<'_>) -> Result<(), Refusal> {
    Plan::new(&project.checkout(), source)?.apply()
}

/// Asserts that the restore is refused with every byte left as it was, in `.git` too.
fn refusal(project: &Project, source: &Source<'_>) -> Refusal {
    let before = files(&project.root, true);
    let refusal = restore(project, source).unwrap_err();
    assert!(files(&project.root, true) == before, "{refusal} changed something");
    refusal
}

fn wipe(project: &Project) {
    project.git("reset --hard -q");
    project.git("clean -fdq");
}

fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.root.join(path)).unwrap()
}

fn kept(snapshot: &Snapshot) -> Vec<String> {
    snapshot.changes.iter().map(|change| change.path.to_string()).collect()
}

fn left_out(snapshot: &Snapshot) -> Vec<(String, Omission)> {
    snapshot.left_out.iter().map(|it| (it.path.to_string(), it.reason)).collect()
}

/// Each file's and link's mode and bytes.
type Files = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn files(root: &Path, with_git: bool) -> Files {
    let (mut found, mut folders) = (Files::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|child| child.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            if metadata.is_dir() {
                folders.extend((with_git || !path.ends_with(".git")).then_some(path));
                continue;
            }
            let bytes = super::path::read_item(&path, &metadata).unwrap();
            let name = path.strip_prefix(root).unwrap().to_owned();
            found.insert(name, (metadata.permissions().mode(), bytes));
        }
    }
    found
}

/// The worktree's files, the index, and how git sees the two.
fn state(project: &Project) -> (Files, String, String) {
    let status = project.git("--no-optional-locks status --porcelain --no-renames -uall");
    (files(&project.root, false), project.git("ls-files --stage"), status)
}
