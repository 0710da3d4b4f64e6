use std::collections::BTreeMap;
use std::path::PathBuf;

use baton_api::printable;
use baton_api::proof::{self, Copied, Imported, ImportedHandoff, MovedIn};

use crate::console::{Console, Outcome, absolute, count};
use crate::terminal::while_showing;

#[derive(clap::Args)]
pub struct Import {
    /// A Baton export or handoff envelope, another tool's memory, or Markdown notes; a file or a folder
    path: PathBuf,
    /// Report what would be imported, without changing anything
    #[arg(long)]
    dry_run: bool,
    /// Refuse an export or envelope with a signature by any other key; may be repeated
    #[arg(long = "signer", value_name = "FINGERPRINT")]
    signers: Vec<String>,
    /// Import a folder's Markdown files as notes, even if it also holds another tool's memory store
    #[arg(long)]
    notes: bool,
    /// Treat the export as your own, and so also apply its keys, grants, rules and erasures
    #[arg(long)]
    trust: bool,
}

impl Import {
    pub fn run(self, console: &Console) -> Outcome {
        let Self { path, dry_run, signers, notes, trust } = self;
        let input = proof::Import { path: absolute(&path)?, dry_run, signers, notes, trust };
        let imported = while_showing("Importing", || console.call(&input))?;
        console.show(&imported, |imported| match (&imported.moved_in, &imported.copied) {
            (Some(moved_in), _) => describe_facts(imported, moved_in),
            (_, Some(copied)) => describe_copies(imported, copied),
            _ => describe_entries(imported),
        })
    }
}

fn describe_facts(imported: &Imported, moved_in: &MovedIn) -> String {
    let MovedIn { found, project, split, left_out, more_left_out, notice } = moved_in;
    let facts = |number: u64| count(number, "fact", "facts");
    let found = found.iter().map(|(format, count)| (format, facts(*count as u64)));
    let mut lines =
        Vec::from_iter(found.map(|(format, facts)| format!("Found {facts} ({format}).")));
    lines.push(format!(
        "{} {}{}; {} imported before.",
        if imported.dry_run { "Would add" } else { "Added" },
        facts(imported.added),
        project.as_ref().map(|project| format!(" to {}", project.display())).unwrap_or_default(),
        imported.skipped,
    ));
    if notice.is_some() {
        lines.push(
            "This is not a project, so they are global. To name one, add --workspace.".into(),
        );
    }
    lines.extend(split.iter().map(|place| format!("Split {place}: It is too long for one fact.")));
    lines.extend(left_out.iter().map(|left| format!("Skipped {}: {}", left.place, left.reason)));
    lines.extend((*more_left_out > 0).then(|| format!("Skipped {more_left_out} more.")));
    Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
}

fn describe_copies(imported: &Imported, copied: &Copied) -> String {
    let Copied { records, projects, rules, set_aside, withdrawn } = copied;
    let counted = |counts: &BTreeMap<String, u64>| {
        Vec::from_iter(counts.iter().map(|(noun, count)| format!("{noun}: {count}")))
    };
    let source = imported.handoff.as_ref().map_or("someone else's export".to_owned(), |handoff| {
        printable(&format!("the handoff {} by {:.64}", handoff.handoff_id, handoff.source_agent))
    });
    let mut lines = vec![format!(
        "{} {} from {source}; {} here before.",
        if imported.dry_run { "Would copy" } else { "Copied" },
        count(imported.added, "record", "records"),
        imported.skipped,
    )];
    let sections = [
        ("New here", &counted(records)),
        ("Their projects", projects),
        ("Set aside", &counted(set_aside)),
        ("Their rules, not applied; `baton constraint add` adopts one", rules),
        ("Withdrawn there, and still standing here", withdrawn),
    ];
    for (heading, items) in sections.iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("{heading}:"));
        lines.extend(items.iter().map(|item| format!("  {}", printable(item))));
    }
    lines.extend(imported.signers.iter().map(|signer| format!("Signed by {signer}")));
    match &imported.handoff {
        Some(handoff) => lines.extend(describe_handoff(handoff)),
        None => {
            lines.push("Only if the export is your own, --trust takes all of it as it is.".into())
        }
    }
    lines.join("\n")
}

fn describe_handoff(handoff: &ImportedHandoff) -> impl Iterator<Item = String> {
    let message = handoff.message.iter().map(|text| format!("Their message: {}", printable(text)));
    let absent = handoff
        .not_included
        .iter()
        .map(|id| printable(&format!("Not in the envelope, so ask for a new file: {id}")));
    let state = handoff.state_artefact_id.iter();
    let state = state.map(|id| format!("Their session's state: `baton artefact get {id}`"));
    message
        .chain(absent)
        .chain(state)
        .chain(super::handoff::next_steps(handoff.snapshot_id.as_ref(), handoff.work_ids.first()))
}

fn describe_entries(imported: &Imported) -> String {
    let Imported { added, skipped, .. } = imported;
    let added = count(*added, "entry", "entries");
    let mut lines = vec![match imported.dry_run {
        true => format!("Would add {added}, and skip {skipped} that are here already."),
        false => format!("Added {added}, and skipped {skipped} that were here already."),
    }];
    let details = [
        ("With the body withheld", imported.withheld),
        ("Of a kind that this version keeps but cannot read", imported.unknown_kinds),
        ("Bodies filled in", imported.filled),
        (
            "Records here that a withheld one replaces, hidden until a fuller import",
            imported.outdated,
        ),
    ];
    let details = details.iter().filter(|(_, count)| *count > 0);
    lines.extend(details.map(|(what, count)| format!("{what}: {count}")));
    lines.extend(imported.signers.iter().map(|signer| format!("Signed by {signer}")));
    lines.join("\n")
}
