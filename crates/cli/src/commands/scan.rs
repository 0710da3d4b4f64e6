use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use baton_api::limits::INSTRUCTION_FILE;
use baton_api::{Error, Result, printable};
use baton_guard::scan::{Finding, scan};
use baton_guard::secrets;
use baton_workspace::init::content_hash;
use serde::Serialize;

use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Scan {
    /// Instruction files, such as AGENTS.md
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Verdicts {
    /// How many of the files would be withheld from agents (quarantined).
    quarantined: usize,
    files: Vec<Verdict>,
    unread: Vec<Unread>,
}

#[derive(Serialize)]
struct Unread {
    path: String,
    error: Error,
}

#[derive(Serialize)]
struct Verdict {
    path: String,
    hash: String,
    quarantine: bool,
    findings: Vec<Finding>,
    /// The kinds of secret found in the file. Secrets cause a warning, not a quarantine.
    secrets: BTreeSet<&'static str>,
}

impl Scan {
    pub fn run(self, console: &Console) -> Outcome {
        let (mut files, mut unread) = (Vec::new(), Vec::new());
        for path in &self.files {
            match judge(path) {
                Ok(verdict) => files.push(verdict),
                Err(error) if self.files.len() == 1 => return Err(error),
                Err(error) => unread.push(Unread { path: path.display().to_string(), error }),
            }
        }
        let quarantined = files.iter().filter(|file| file.quarantine).count();
        let passed = quarantined == 0 && unread.is_empty();
        console.show(&Verdicts { quarantined, files, unread }, describe)?;
        Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn judge(path: &Path) -> Result<Verdict> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(INSTRUCTION_FILE.bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::file("read", path, &error))?;
    if bytes.len() > INSTRUCTION_FILE.bytes {
        let error = INSTRUCTION_FILE.exceeded(None);
        return Err(Error { cause: format!("{}: {}", path.display(), error.cause), ..error });
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let scanned = scan(&text);
    Ok(Verdict {
        path: path.display().to_string(),
        hash: content_hash(&bytes),
        quarantine: scanned.quarantine,
        findings: scanned.findings,
        secrets: secrets::find(&text).iter().map(|secret| secret.kind).collect(),
    })
}

fn describe(verdicts: &Verdicts) -> String {
    let mut text = String::new();
    for file in &verdicts.files {
        for Finding { line, message, quarantine, .. } in &file.findings {
            let gravity = if *quarantine { "quarantine" } else { "warning" };
            text += &(printable(&format!("{}:{line}: {gravity}: {message}", file.path)) + "\n");
        }
        for kind in &file.secrets {
            text += &(printable(&format!("{}: warning: It holds a secret ({kind}).", file.path))
                + "\n");
        }
    }
    for Unread { path, error } in &verdicts.unread {
        text += &(printable(&format!("{path}: not scanned: {error}")) + "\n");
    }
    text + &format!("{} of {} would be quarantined.", verdicts.quarantined, verdicts.files.len())
}
