use std::path::PathBuf;
use std::process::ExitCode;

use baton_api::daemon::{self, Verification};
use baton_api::printable;
use baton_api::proof::{ExportReport, KeyHistory};

use crate::console::{Console, Outcome};
use crate::terminal::while_showing;

const UNEXPECTED_SIGNER: &str = "The signatures hold, but anyone can sign a file. A store has a signer for each \
    device, and a new one after a restore or a move: ask the sender for those that `baton verify` lists there, and \
    give each with --signer.";

#[derive(clap::Args)]
pub struct Verify {
    /// An export to check, which needs no daemon or data folder; by default, your own store is checked
    file: Option<PathBuf>,
    /// Fail if the export has a signature by any other key; may be repeated
    #[arg(long = "signer", value_name = "FINGERPRINT", requires = "file")]
    signers: Vec<String>,
}

impl Verify {
    pub fn run(self, console: &Console) -> Outcome {
        let ok = if let Some(file) = &self.file {
            let report =
                while_showing("Verifying", || baton_core::verify_export(file, &self.signers))?;
            console.show(&report, describe_export)?;
            report.ok
        } else {
            let verification = while_showing("Verifying", || console.call(&daemon::Verify {}))?;
            console.show(&verification, describe_store)?;
            verification.ok
        };
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn describe_store(store: &Verification) -> String {
    let mut lines = match &store.fault {
        Some(fault) => {
            vec![format!(
                "TAMPERED: {fault} The {} entries checked before it are sound.",
                store.entries
            )]
        }
        None => sound(store.entries, store.withheld, &store.signers),
    };
    lines.extend(
        store
            .absent_artefacts
            .iter()
            .map(|id| format!("The bytes of {id} are not on this machine.")),
    );
    lines.extend(super::artefact::damage(&store.damaged_artefacts));
    lines.join("\n")
}

fn describe_export(report: &ExportReport) -> String {
    let mut lines = match &report.fault {
        None => sound(report.entries, report.withheld, &report.signers),
        Some(fault) if !report.intact => return format!("TAMPERED: {fault}"),
        Some(fault) => {
            let mut lines = vec![format!("UNEXPECTED SIGNER: {fault}")];
            lines.extend(report.exported_by.iter().map(|by| format!("Exported by {by}")));
            lines.extend(report.signers.iter().map(|by| format!("Written in by {by}")));
            lines.push(UNEXPECTED_SIGNER.to_owned());
            return lines.join("\n");
        }
    };
    let origin = report.scope.iter().zip(&report.exported_by);
    lines.extend(
        origin.map(|(scope, by)| format!("Export of {}, signed by {by}", printable(scope))),
    );
    let (all, forked) = (report.work_items, report.forked.len());
    lines.push(format!("Work items with a sound lineage: {} of {all}", all - forked));
    lines.extend(report.forked.iter().map(|work| {
        let flaw = match work.heads {
            1 => "more than one start".to_owned(),
            heads => format!("an open fork with {heads} heads"),
        };
        format!("{} has {flaw}, which is not tampering.", work.work_id)
    }));
    lines.extend(report.keys.iter().map(describe_key));
    lines.extend(report.notices.iter().cloned());
    lines.join("\n")
}

fn sound(entries: u64, withheld: u64, signers: &[String]) -> Vec<String> {
    let mut lines = vec![match entries {
        0 => "There are no entries yet.".to_owned(),
        1 => "The one entry is sound.".to_owned(),
        _ => format!("All {entries} entries are sound."),
    }];
    lines.extend((withheld > 0).then(|| format!("Bodies erased or declared withheld: {withheld}")));
    lines.extend(signers.iter().map(|signer| format!("Signed by {signer}")));
    lines
}

fn describe_key(key: &KeyHistory) -> String {
    let KeyHistory { key_id, added_at, entries, .. } = key;
    let revoked = key.revoked_at.map(|time| format!(", revoked {time:.0}")).unwrap_or_default();
    let late = match key.late_elsewhere {
        0 => String::new(),
        late => format!(" ({late} dated after the revocation, by another writer)"),
    };
    let agent = printable(&key.agent);
    format!("{agent} held {key_id}: added {added_at:.0}{revoked}; entries: {entries}{late}")
}
