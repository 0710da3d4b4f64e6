use std::path::PathBuf;

use baton_api::printable;
use baton_api::proof::{self, Imported, MovedIn};

use crate::console::{Console, Outcome, absolute, count};
use crate::terminal::while_showing;

#[derive(clap::Args)]
pub struct Import {
    /// A Baton export, another tool's memory, or Markdown notes; a file or a folder
    path: PathBuf,
    /// Say what would be taken, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Refuse it if anyone else signed it or wrote in it; may be repeated
    #[arg(long = "signer", value_name = "FINGERPRINT")]
    signers: Vec<String>,
    /// Take plain Markdown even from a folder that holds another tool's store
    #[arg(long)]
    notes: bool,
}

impl Import {
    pub fn run(self, console: &Console) -> Outcome {
        let Self { path, dry_run, signers, notes } = self;
        let input = proof::Import { path: absolute(&path)?, dry_run, signers, notes };
        let imported = while_showing("Importing", || console.call(&input))?;
        console.show(&imported, |imported| match &imported.moved_in {
            Some(moved_in) => describe_facts(imported, moved_in),
            None => describe_entries(imported),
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
