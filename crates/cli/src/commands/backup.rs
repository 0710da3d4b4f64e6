use std::path::PathBuf;

use baton_api::backup::{self, MakeBackup, NewerEntries, Restored};
use baton_api::daemon::Stop;
use baton_api::{Error, Home};

use super::artefact::damage;
use super::export::{kept_beside, protect};
use crate::console::{Console, Outcome, absolute, count, local_time};
use crate::terminal::while_showing;

/// The first bytes of every backup: a tar file starts with the name of its first member, here the manifest.
const OPENING: &[u8] = b"baton-backup.json\0";

#[derive(clap::Args)]
pub struct Backup {
    /// The backup file to write. It is not encrypted
    file: PathBuf,
    /// Replace the file even if it is not an earlier backup
    #[arg(long)]
    force: bool,
}

impl Backup {
    pub fn run(self, console: &Console) -> Outcome {
        protect(&self.file, OPENING, self.force)?;
        let input = MakeBackup { path: absolute(&self.file)? };
        let made = while_showing("Backing up", || console.call(&input))?;
        console.show(&made, |made| {
            let done = format!("Backed up {} to {}.", contents(&made.holds), input.path.display());
            let left_out = damage(&made.damaged_artefacts).map(|line| format!("\n{line}"));
            done + &kept_beside(made.kept.as_deref()) + &String::from_iter(left_out)
        })
    }
}

#[derive(clap::Args)]
pub struct Restore {
    /// A file that `baton backup` wrote, a rescued.db, or a replaced store's baton.db
    file: PathBuf,
    /// Restore it; without this flag, only check the backup
    #[arg(long)]
    yes: bool,
}

impl Restore {
    /// Restores without the daemon, since a damaged store may keep the daemon from starting.
    pub fn run(self, console: &Console) -> Outcome {
        let home = Home::find()?;
        let staged =
            while_showing("Checking the backup", || baton_server::stage(&home, &self.file))?;
        if !self.yes {
            let cause = format!(
                "This would put {} from {} in place of the present store, and set that aside. {} Nothing was changed.",
                contents(&staged.holds),
                local_time(staged.holds.made_at),
                losses(staged.newer().as_ref(), &staged.missing_artefacts).join(" "),
            );
            let sound = if staged.missing_artefacts.is_empty() {
                "The backup is"
            } else {
                "The rest of the backup is"
            };
            return Err(Error::invalid(cause, format!("{sound} sound. Add --yes to go ahead.")));
        }
        let client = console.passive_client(console.identity())?;
        let restored = baton_server::restore(&home, staged, || _ = client.call(&Stop {}))?;
        console.show(&restored, describe)
    }
}

fn contents(backup: &backup::Backup) -> String {
    let artefacts = count(backup.artefacts, "artefact", "artefacts");
    format!("{} and {artefacts}", count(backup.entries, "entry", "entries"))
}

/// Lines that tell the person what a restore loses: entries newer than the backup, and artefacts that the backup lacks.
fn losses(newer: Option<&NewerEntries>, missing_artefacts: &[String]) -> Vec<String> {
    let set_aside = match newer {
        None => {
            "The store that is set aside cannot be read, so it may have newer entries.".to_owned()
        }
        Some(NewerEntries { latest: None, .. }) => "No newer entry is set aside.".to_owned(),
        Some(NewerEntries { kinds, latest: Some(latest) }) => {
            let each =
                Vec::from_iter(kinds.iter().map(|(kind, number)| format!("{kind}: {number}")));
            let all = count(kinds.values().sum::<u64>(), "newer entry", "newer entries");
            format!(
                "The backup lacks {all} ({}), the latest from {}.",
                each.join(", "),
                local_time(*latest)
            )
        }
    };
    let missing = missing_artefacts
        .iter()
        .map(|id| format!("The backup's copy of {id} is damaged or missing."));
    let mend = missing_artefacts
        .first()
        .map(|_| "A copy that this machine has stays, and `baton verify` checks it.".to_owned());
    [set_aside].into_iter().chain(missing).chain(mend).collect()
}

fn describe(restored: &Restored) -> String {
    let Restored { backup, set_aside, newer, missing_artefacts, applied_again, warning } = restored;
    let mut lines =
        vec![format!("Restored {} from {}.", contents(backup), local_time(backup.made_at))];
    lines.extend(losses(newer.as_ref(), missing_artefacts));
    if *applied_again > 0 {
        let later = count(
            *applied_again,
            "later erasure or change of rights",
            "later erasures and changes of rights",
        );
        lines.push(format!("Applied again {later}."));
    }
    lines.extend(set_aside.iter().map(|folder| {
        format!("The replaced store is in {}; delete it when you are sure.", folder.display())
    }));
    lines.extend(warning.clone());
    lines.join("\n")
}
