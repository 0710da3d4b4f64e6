use std::path::Path;

use baton_api::erasure::{self, Erased, NoteSavedFile};
use baton_api::oversight::InspectMemory;
use baton_api::{Error, printable};

use crate::console::{Console, Outcome, absolute, count};

#[derive(clap::Args)]
pub struct Erase {
    /// A record's id, or a session's name
    id: String,
    /// The agent that owns the session or artefact, if several agents have one of that name
    #[arg(long)]
    agent: Option<String>,
    /// For a fact or a checkpoint, also erase all of its other versions
    #[arg(long)]
    all_versions: bool,
    /// Erase it; without this flag, only report what would be erased
    #[arg(long)]
    yes: bool,
}

impl Erase {
    pub fn run(self, console: &Console) -> Outcome {
        let Self { id, agent, all_versions, yes } = self;
        let erased = console.call(&erasure::Erase { id, agent, all_versions, dry_run: !yes })?;
        let similar = similar_facts(console, &erased);
        if !yes {
            let cause = format!(
                "This would destroy the text of {} for good. Nothing was changed.{}",
                amount(&erased),
                similar.iter().map(|line| format!(" {line}")).collect::<Vec<_>>().concat()
            );
            return Err(Error::invalid(cause, "Add --yes to go ahead."));
        }
        console.show(&erased, |erased| [vec![describe(erased)], similar].concat().join("\n"))
    }
}

/// A sentence for each other fact that holds the same text.
fn similar_facts(console: &Console, erased: &Erased) -> Vec<String> {
    let sentence = |id: &String| {
        let fact = console.call(&InspectMemory { id: id.clone() });
        let name = fact.map(|fact| format!(" ({:.80}, in {})", fact.title, fact.workspace));
        printable(&format!(
            "Not erased: {id}{}, which holds the same text or nearly.",
            name.unwrap_or_default()
        ))
    };
    erased.similar_facts.iter().map(sentence).collect()
}

fn amount(erased: &Erased) -> String {
    let records = count(erased.entries, "record", "records");
    let records = match erased.copies {
        0 => records,
        copies => format!("{records}, including {},", count(copies, "copy", "copies")),
    };
    let parts = [
        (erased.entries > 0 || erased.conversations + erased.snapshots == 0).then_some(records),
        (erased.conversations > 0)
            .then(|| count(erased.conversations, "conversation", "conversations")),
        (erased.snapshots > 0).then(|| count(erased.snapshots, "snapshot", "snapshots")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" and ")
}

fn describe(erased: &Erased) -> String {
    let mut lines = vec![format!("Erased {} from this data folder.", amount(erased))];
    if erased.versions_kept > 0 {
        lines.push(format!(
            "Not erased: {}. --all-versions erases every one.",
            count(erased.versions_kept, "other version", "other versions")
        ));
    }
    if erased.conversations > 0 {
        lines.push(
            "Not reached: the session file that the client keeps. Baton will not read it again."
                .into(),
        );
    }
    let elsewhere = &erased.not_reached;
    lines.extend(
        elsewhere
            .files
            .iter()
            .map(|file| printable(&format!("Not reached: the file {}", file.display()))),
    );
    lines.extend(elsewhere.devices.iter().map(|device| {
        printable(&format!("Not reached: the device {device}, until it gets this erasure"))
    }));
    lines.extend(elsewhere.remotes.iter().map(|remote| {
        printable(&format!(
            "Not reached: the remote {remote}, until each device has synced with it"
        ))
    }));
    lines.extend(
        elsewhere
            .handoffs
            .iter()
            .map(|handoff| format!("Not reached: any inline copy of {handoff}")),
    );
    lines.join("\n")
}

/// Tells the daemon that a record is about to be saved to a file, so that erasing the record later can report that
/// copy.
pub fn note_saved(console: &Console, id: &str, file: &Path) -> baton_api::Result<()> {
    // A special file such as `/dev/stdout` stores nothing, so there is no copy to record.
    if file.symlink_metadata().is_ok() && !file.is_file() {
        return Ok(());
    }
    console.call(&NoteSavedFile { id: id.to_owned(), path: absolute(file)? }).map(drop)
}
