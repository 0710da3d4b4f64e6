//! The branch, the commit and the changed files, from one process.

use std::collections::BTreeMap;

use super::{Failure, Git};
use crate::Standing;

#[derive(Clone, Debug, Default)]
pub(crate) struct Status {
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub changed: BTreeMap<String, Standing>,
}

impl Git<'_> {
    pub fn status(&self) -> Result<Status, Failure> {
        match self.status {
            Some(once) => once.get_or_init(|| self.run_status()).clone(),
            None => self.run_status(),
        }
    }

    fn run_status(&self) -> Result<Status, Failure> {
        let mut command = self.command();
        // Unlike `-c`, this option takes a key with `=` in it.
        let blanks = self.filter_keys()?.into_iter().map(|key| format!("--config-env={key}=BLANK"));
        command
            .env("BLANK", "")
            .args(blanks)
            .args(["status", "--porcelain=v2", "--branch", "-z", "--untracked-files=all"])
            // Looking inside a submodule would run git under that repository's configuration.
            .args(["--ignore-submodules=dirty", "--no-renames", "--no-ahead-behind"]);
        let mut status = parse(&self.output(&mut command)?);
        status.branch = status.branch.or_else(|| self.repository.branch());
        Ok(status)
    }
}

fn parse(output: &str) -> Status {
    let mut status = Status::default();
    for record in output.split('\0') {
        let Some((kind, rest)) = record.split_once(' ') else { continue };
        let (fields_before_path, standing) = match kind {
            "1" => (7, Standing::Changed),
            "u" => (9, Standing::Changed),
            "?" => (0, Standing::Untracked),
            _ => {
                match rest.split_once(' ') {
                    Some((_, "(initial)" | "(detached)")) => {}
                    Some(("branch.oid", id)) => status.commit = Some(id.to_owned()),
                    Some(("branch.head", name)) => status.branch = Some(name.to_owned()),
                    _ => {}
                }
                continue;
            }
        };
        if let Some(path) = rest.splitn(fields_before_path + 1, ' ').last() {
            status.changed.insert(path.trim_end_matches('/').to_owned(), standing);
        }
    }
    status
}
