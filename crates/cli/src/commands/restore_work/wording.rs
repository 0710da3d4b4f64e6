//! The messages that `baton work restore` prints.

use std::path::Path;

use baton_api::snapshot::{FoundSnapshot, SnapshotSummary};
use baton_api::{Code, Error, ago, printable};
use baton_workspace::quote_path;
use baton_workspace::snapshot::diff::hunks;
use baton_workspace::snapshot::restore::{BUNDLE_FILE, Refusal, STAGED_FOLDER, Step};
use baton_workspace::snapshot::{RepoPath, Snapshot, Unfinished};
use jiff::Timestamp;

use super::Report;
use crate::console::{count, table, word};

const MAX_NAMED: usize = 10;

pub fn report(report: &Report) -> String {
    let (source, files) =
        (describe(&report.snapshot), count(report.changes.len(), "file", "files"));
    let merged = if report.merged { ", merged onto this commit" } else { "" };
    let mut lines = vec![match &report.into {
        Some(folder) => format!("Wrote {source} to {}.", folder.display()),
        None if report.changes.is_empty() && report.new_branch.is_none() => {
            format!("Nothing to do: this worktree already has all of {source}.")
        }
        None if report.dry_run => format!("Would restore {files} from {source}{merged}."),
        None => format!("Restored {files} from {source}{merged}."),
    }];
    lines.extend(report.new_branch.as_ref().map(|branch| {
        let commits =
            count(report.snapshot.unpushed_commits, "unpushed commit", "unpushed commits");
        let verb = if report.dry_run { "Would check" } else { "Checked" };
        format!("{verb} out {commits} on the new branch {branch}.")
    }));
    lines.extend(
        report.changes.iter().map(|it| format!("  {:9}{}", it.change, printable(&it.path))),
    );
    lines.extend(
        report
            .diff
            .iter()
            .filter(|it| !it.is_empty())
            .map(|it| format!("\n{}", it.replace("\r\n", "\n"))),
    );
    lines.extend(report.notices.iter().map(|notice| printable(notice)));
    lines.extend(
        report.undo_snapshot_id.as_ref().map(|id| format!("To undo: baton work restore {id}")),
    );
    if !report.lost.is_empty() {
        lines.push("Other snapshots hold changes that were lost:".to_owned());
    }
    lines.extend(report.lost.iter().take(MAX_NAMED).map(|other| {
        let (files, when) =
            (count(other.lost_files, "file", "files"), ago(other.taken_at, Timestamp::now()));
        format!("  baton work restore {}   {files}, {when}", other.snapshot_id)
    }));
    lines.join("\n")
}

fn describe(snapshot: &SnapshotSummary) -> String {
    let device = snapshot.device.as_ref().map(|name| format!(" on {}", printable(name)));
    let when = ago(snapshot.taken_at, Timestamp::now());
    format!("snapshot {} (taken{} {when})", snapshot.snapshot_id, device.unwrap_or_default())
}

pub fn list(snapshots: &[SnapshotSummary]) -> String {
    let unless_none = |number: usize| if number == 0 { String::new() } else { number.to_string() };
    let rows = snapshots.iter().map(|it| {
        [
            it.snapshot_id.clone(),
            ago(it.taken_at, Timestamp::now()),
            word(it.occasion),
            it.device.clone().unwrap_or_default(),
            it.branch.clone().unwrap_or_default(),
            it.files.to_string(),
            unless_none(it.lost_files),
            unless_none(it.unpushed_commits),
        ]
    });
    table(
        ["SNAPSHOT", "TAKEN", "OCCASION", "DEVICE", "BRANCH", "FILES", "LOST", "COMMITS"],
        rows,
        "",
    )
}

pub fn diff(steps: &[Step]) -> String {
    let of_step = |step: &Step| {
        let name = printable(&step.path.to_string());
        let after = step.after().map(|file| file.bytes.as_slice());
        match hunks(step.before.as_deref().unwrap_or_default(), after.unwrap_or_default()) {
            Some(hunks) if hunks.is_empty() => hunks,
            Some(hunks) => format!("--- a/{name}\n+++ b/{name}\n{hunks}"),
            None => format!("Binary file {name} differs\n"),
        }
    };
    steps.iter().filter(|step| step.changes_file).map(of_step).collect()
}

/// What the snapshot does not hold.
pub fn gaps(found: &FoundSnapshot, snapshot: &Snapshot) -> Vec<String> {
    let named = snapshot.left_out.iter().take(MAX_NAMED);
    let mut named = Vec::from_iter(
        named.map(|it| format!("{} ({})", quote_path(&it.path.to_string()), it.reason)),
    );
    let more = snapshot.left_out.len() - named.len() + snapshot.unnamed;
    named.extend((more > 0).then(|| format!("and {more} more")));
    let are_commits_missing = found.chosen.unpushed_commits > 0 && found.bundle.is_none();
    let gaps = [
        (!named.is_empty()).then(|| format!("Not kept in the snapshot: {}.", named.join(", "))),
        are_commits_missing
            .then(|| "Its unpushed commits were over 64 MiB, and were not carried.".to_owned()),
        snapshot.unfinished.as_ref().map(unfinished),
    ];
    gaps.into_iter().flatten().collect()
}

fn unfinished(Unfinished { operation, commit }: &Unfinished) -> String {
    let commit = commit.as_ref().map(|id| format!(" {}", id.short())).unwrap_or_default();
    format!(
        "The snapshot was taken during a {operation}, which it does not hold. Begin that again in a clean worktree with \
         `git {operation}{commit}`, and copy the resolved files from `baton work restore --into DIR`."
    )
}

/// What `--into` wrote besides the files.
pub fn extras(folder: &Path) -> impl Iterator<Item = String> {
    let extras = [
        (STAGED_FOLDER, "has the staged versions that differ from their files."),
        (BUNDLE_FILE, "has the unpushed commits, which `git fetch` takes from it."),
    ];
    extras
        .into_iter()
        .filter(|(name, _)| folder.join(name).exists())
        .map(|(name, what)| format!("{name} {what}"))
}

pub fn refused(refusal: &Refusal, snapshot_id: &str, snapshot: &Snapshot) -> Error {
    let (paths, remedy): (&[RepoPath], &str) = match refusal {
        Refusal::NoRepository => (&[], "Run this in a clone of the project"),
        Refusal::Unfinished(_) => (&[], "Finish or abort that first"),
        Refusal::MissingCommit(_) => (&[], "Get it with `git fetch`"),
        Refusal::Conflicts(paths) => (paths, "Check out the snapshot's commit first"),
        Refusal::OtherChanges(paths) => (
            paths,
            "Commit them or run `git stash -u` first, or restore other files with --only PATH",
        ),
        Refusal::InTheWay(paths) => {
            (paths, "Move that aside first, or restore other files with --only PATH")
        }
        Refusal::Unavailable(..) => (&[], "Restore the other files with --only PATH"),
        Refusal::Git { .. } | Refusal::File(..) => (&[], "Correct that and try again"),
        Refusal::NotReversed { set_aside, .. } => {
            let next_step = format!(
                "See `git status`. The files that were replaced are in {}.",
                set_aside.display()
            );
            return Error::new(
                Code::Conflict,
                format!("The restore failed: {refusal}."),
                next_step,
            );
        }
    };
    let mut names =
        Vec::from_iter(paths.iter().take(MAX_NAMED).map(|path| quote_path(&path.to_string())));
    names
        .extend((paths.len() > MAX_NAMED).then(|| format!("and {} more", paths.len() - MAX_NAMED)));
    let names = if names.is_empty() { String::new() } else { format!(": {}", names.join(", ")) };
    let base = snapshot.commit.as_ref().filter(|_| matches!(refusal, Refusal::Conflicts(_)));
    let base =
        base.map(|id| format!(" (`git switch --detach {}`)", id.short())).unwrap_or_default();
    let operation =
        snapshot.unfinished.as_ref().map(|it| format!(" {}", unfinished(it))).unwrap_or_default();
    Error::new(
        Code::Conflict,
        format!("Nothing was changed, since {refusal}{names}."),
        format!(
            "{remedy}{base}. `baton work restore {snapshot_id} --into DIR` gives the files in a new folder.{operation}"
        ),
    )
}
