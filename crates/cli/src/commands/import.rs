use std::path::PathBuf;

use baton_api::proof::{self, Imported};

use super::export::absolute;
use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Import {
    /// A file that `baton export` wrote
    path: PathBuf,
    /// Say what would be taken, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Refuse it if anyone else signed it or wrote in it; may be repeated
    #[arg(long = "signer", value_name = "FINGERPRINT")]
    signers: Vec<String>,
}

impl Import {
    pub fn run(self, console: &Console) -> Outcome {
        let Self { path, dry_run, signers } = self;
        let input = proof::Import { path: absolute(&path)?, dry_run, signers };
        console.show(&console.call(&input)?, describe)
    }
}

fn describe(imported: &Imported) -> String {
    let Imported { added, skipped, .. } = imported;
    let mut lines = vec![match imported.dry_run {
        true => format!("Would add {added} entries, and skip {skipped} that are here already."),
        false => format!("Added {added} entries, and skipped {skipped} that were here already."),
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
