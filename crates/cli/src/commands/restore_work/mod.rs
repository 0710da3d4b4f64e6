//! `baton work restore`. The daemon chooses the snapshot; this process writes the worktree, so that git runs with the
//! person's own configuration and environment.

mod wording;

use std::path::{Path, PathBuf};
use std::{fs, io};

use baton_api::snapshot::{
    FindSnapshot, FoundSnapshot, SnapshotForRestore, SnapshotSummary, StoredBytes,
};
use baton_api::wire::Identity;
use baton_api::{Code, Error, Home, Result};
use baton_core::Blobs;
use baton_workspace::Checkout;
use baton_workspace::snapshot::diff::change_word;
use baton_workspace::snapshot::restore::{self, Plan, Source};
use baton_workspace::snapshot::{Content, ContentStore, Snapshot};
use serde::Serialize;

use crate::console::{Console, Outcome, absolute};

#[derive(clap::Args)]
pub struct RestoreWork {
    /// A work item's, a conversation's or a snapshot's id [default: the latest snapshot here]
    id: Option<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Write the snapshot's files into this new folder, and leave the worktree alone
    #[arg(long, value_name = "DIR", conflicts_with = "dry_run")]
    into: Option<PathBuf>,
    /// Restore only this file or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    only: Vec<PathBuf>,
    /// List the snapshots that hold changes
    #[arg(long, conflicts_with_all = ["dry_run", "into", "only"])]
    list: bool,
}

/// What the command did, or would do.
#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    snapshot: SnapshotSummary,
    dry_run: bool,
    /// The folder that the files were written to, if `--into` was given.
    into: Option<PathBuf>,
    /// The branch that was made for the unpushed commits.
    new_branch: Option<String>,
    /// Whether the changes were merged onto another commit.
    merged: bool,
    changes: Vec<FileChange>,
    /// The changes as a diff. It is given only for a dry run, and never in an agent's shell.
    diff: Option<String>,
    /// The snapshot to restore in order to undo this restore.
    undo_snapshot_id: Option<String>,
    /// Other snapshots that hold changes which vanished without being committed.
    lost: Vec<SnapshotSummary>,
    notices: Vec<String>,
}

#[derive(Serialize)]
struct FileChange {
    path: String,
    /// `added`, `modified`, `deleted`, or `staged` if only the index changes.
    change: &'static str,
}

impl RestoreWork {
    pub fn run(self, console: &Console) -> Outcome {
        let found = console.call(&FindSnapshot { id: self.id.clone() })?;
        if self.list {
            let mut all = [vec![found.chosen], found.others].concat();
            all.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.taken_at));
            return console.show(&serde_json::json!({ "snapshots": all }), |_| wording::list(&all));
        }
        let store = DataFolder(Blobs::new(Home::find()?.path()));
        let checkout = checkout(console);
        let mut snapshot = store.manifest(&found.manifest)?;
        let mut replaces = found.replaces.as_ref().map(|it| store.manifest(it)).transpose()?;
        // If the earlier snapshot that this one was developed from cannot be read, go on without it. The restore is
        // then only more cautious.
        let mut ancestor = found.ancestor.as_ref().and_then(|it| store.manifest(it).ok());
        if !self.only.is_empty() {
            let all = [&mut snapshot].into_iter().chain(&mut replaces).chain(&mut ancestor);
            self.narrow(checkout.as_ref().ok(), all)?;
        }
        let bundle = found.bundle.as_ref().map(content).transpose()?;
        let source = Source {
            snapshot: &snapshot,
            bundle,
            replaces: replaces.as_ref(),
            ancestor: ancestor.as_ref(),
            store: &store,
        };
        let mut report = Report::new(&found, &snapshot, self.dry_run);
        match &self.into {
            Some(folder) => extract(&source, folder, &mut report)?,
            None => put_back(console, &checkout?, &source, &mut report)?,
        }
        console.show(&report, wording::report)
    }

    /// Drops the changes outside `--only`.
    fn narrow<'a>(
        &self,
        checkout: Option<&Checkout>,
        snapshots: impl Iterator<Item = &'a mut Snapshot>,
    ) -> Result<()> {
        let here = dunce::canonicalize(".").unwrap_or_default();
        let from_root = |path: &PathBuf| {
            let whole = here.join(path);
            // The last component of the path is not resolved, since it may be a link that the snapshot holds.
            let inside =
                checkout.and_then(|it| Some(it.inside(whole.parent()?)?.join(whole.file_name()?)));
            inside.or_else(|| checkout?.inside(&whole)).unwrap_or_else(|| path.clone())
        };
        let (wanted, mut left) = (Vec::from_iter(self.only.iter().map(from_root)), 0);
        for snapshot in snapshots {
            snapshot.changes.retain(|it| {
                wanted.iter().any(|path| Path::new(&it.path.to_string()).starts_with(path))
            });
            left += snapshot.changes.len();
        }
        match left {
            0 => Err(Error::not_found(
                "The snapshot has no change at those paths.",
                "--dry-run names its files.",
            )),
            _ => Ok(()),
        }
    }
}

impl Report {
    fn new(found: &FoundSnapshot, snapshot: &Snapshot, dry_run: bool) -> Self {
        Self {
            snapshot: found.chosen.clone(),
            dry_run,
            into: None,
            new_branch: None,
            merged: false,
            changes: Vec::new(),
            diff: None,
            undo_snapshot_id: None,
            lost: found.others.iter().filter(|other| other.lost_files > 0).cloned().collect(),
            notices: [found.notices.clone(), wording::gaps(found, snapshot)].concat(),
        }
    }
}

/// The worktree that the command runs in, or the one that `--workspace` names by its path.
fn checkout(console: &Console) -> Result<Checkout> {
    let folder = Path::new(console.workspace().unwrap_or("."));
    Checkout::find(folder, &baton_core::user_home(Home::user()?)).map_err(|cause| {
        Error::invalid(format!("{cause}."), "Run this in the project's folder, or add --into DIR.")
    })
}

fn extract(source: &Source<'_>, folder: &Path, report: &mut Report) -> Result<()> {
    let failures = restore::extract(source, folder).map_err(|cause| {
        Error::invalid(
            format!("Nothing was written, since {cause}."),
            "Name a folder that is new or empty.",
        )
    })?;
    if let Some(first) = failures.first() {
        let cause =
            format!("{} file(s) are missing from {}: {first}.", failures.len(), folder.display());
        return Err(Error::new(Code::Conflict, cause, "The other files are there."));
    }
    report.into = Some(absolute(folder)?);
    report.changes.extend(source.snapshot.changes.iter().map(|change| FileChange {
        path: change.path.to_string(),
        change: change_word(change.base.is_some(), change.file.is_some()),
    }));
    report.notices.extend(wording::extras(folder));
    Ok(())
}

fn put_back(
    console: &Console,
    checkout: &Checkout,
    source: &Source<'_>,
    report: &mut Report,
) -> Result<()> {
    let refused =
        |refusal| wording::refused(&refusal, &report.snapshot.snapshot_id, source.snapshot);
    let plan = Plan::new(checkout, source).map_err(refused)?;
    let (new_branch, merged) = (plan.new_branch().map(str::to_owned), plan.is_merge());
    let changes = Vec::from_iter(plan.steps().iter().map(|step| FileChange {
        path: step.path.to_string(),
        change: if step.changes_file {
            change_word(step.exists, step.after().is_some())
        } else {
            "staged"
        },
    }));
    if report.dry_run {
        // No model is shown a snapshot's contents.
        let is_for_person = console.identity() == Identity::Person;
        report.diff = is_for_person.then(|| wording::diff(plan.steps()));
    } else if !plan.is_empty() {
        let (snapshot_id, old_branch) = (report.snapshot.snapshot_id.clone(), checkout.branch());
        let take = |before_id| {
            console.call(&SnapshotForRestore { snapshot_id: snapshot_id.clone(), before_id })
        };
        let before = take(None)?.snapshot_id;
        plan.apply().map_err(refused)?;
        match before.clone().map(|before| take(Some(before))) {
            Some(Ok(_)) => report.undo_snapshot_id = before,
            Some(Err(error)) => {
                report.notices.push(format!("Baton cannot undo this restore. {}", error.cause))
            }
            None => report
                .notices
                .push("Snapshots are off, so Baton cannot undo this restore.".to_owned()),
        }
        if let Some(old) = old_branch.filter(|_| new_branch.is_some()) {
            report.notices.push(format!(
                "The branch {old} is as it was, and `git switch {old}` goes back to it."
            ));
        }
    }
    (report.new_branch, report.merged, report.changes) = (new_branch, merged, changes);
    Ok(())
}

/// The blobs in the data folder, read without the daemon.
struct DataFolder(Blobs);

impl DataFolder {
    fn manifest(&self, stored: &StoredBytes) -> Result<Snapshot> {
        let bytes =
            self.read(content(stored)?).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        bytes.map_err(|error| {
            let cause = format!("The snapshot's list of files cannot be read: {error}.");
            Error::not_found(cause, "`baton work restore --list` gives the others.")
        })
    }
}

impl ContentStore for DataFolder {
    fn has(&self, content: Content) -> bool {
        self.0.path(&content.hash.0).is_file()
    }

    fn read_unchecked(&self, content: Content) -> io::Result<Vec<u8>> {
        fs::read(self.0.path(&content.hash.0))
    }
}

fn content(stored: &StoredBytes) -> Result<Content> {
    Ok(Content {
        hash: stored.hash.clone().try_into().map_err(Error::internal)?,
        size: stored.size,
    })
}
