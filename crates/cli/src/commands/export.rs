use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use baton_api::{Code, Error, Home, Result, printable, proof};

use crate::console::{Console, Outcome, absolute, count};
use crate::terminal::while_showing;

/// The first bytes of every export file.
const OPENING: &[u8] = br#"{"baton_export":"#;

#[derive(clap::Args)]
pub struct Export {
    /// The file to write, as JSON Lines
    file: PathBuf,
    /// Export only this work item; to export one project, use --workspace
    #[arg(long, value_name = "ID")]
    work: Option<String>,
    /// Replace the file even if it is not an earlier export
    #[arg(long)]
    force: bool,
}

impl Export {
    pub fn run(self, console: &Console) -> Outcome {
        let project = match console.workspace() {
            Some(name) if name != "global" && Path::new(name).is_dir() => {
                Some(absolute(Path::new(name))?.to_string_lossy().into_owned())
            }
            name => name.map(str::to_owned),
        };
        protect(&self.file, OPENING, self.force)?;
        let input = proof::Export { path: absolute(&self.file)?, project, work_id: self.work };
        console.show(&while_showing("Exporting", || console.call(&input))?, |exported| {
            format!(
                "Exported {} to {}: {}, {} of them with the body withheld.\nSigned by {}",
                exported.scope,
                printable(&exported.path.to_string_lossy()),
                count(exported.entries, "entry", "entries"),
                exported.withheld,
                exported.exported_by
            ) + &kept_beside(exported.kept.as_deref())
        })
    }
}

/// A message that says where an earlier backup or export was moved to, or an empty string if none was moved.
pub fn kept_beside(kept: Option<&Path>) -> String {
    let line = |kept: &Path| {
        let kept = printable(&kept.to_string_lossy());
        format!(
            "\nThe file that was there holds something that this one lacks, so it was kept as {kept}"
        )
    };
    kept.map(line).unwrap_or_default()
}

/// Guards against overwriting the wrong file. An existing file may be replaced only if it is empty, starts with the
/// bytes `expendable`, or `force` is set. Baton's own data files are never replaced.
pub fn protect(path: &Path, expendable: &[u8], force: bool) -> Result<()> {
    let Some(file) = dunce::canonicalize(path).ok().filter(|file| file.is_file()) else {
        return Ok(());
    };
    if dunce::canonicalize(Home::find()?.path()).is_ok_and(|data| file.starts_with(data)) {
        let cause = format!("{} is inside Baton's data folder.", path.display());
        return Err(Error::invalid(cause, "Choose a file elsewhere."));
    }
    if force {
        return Ok(());
    }
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(expendable.len() as u64).read_to_end(&mut start))
        .map_err(|error| Error::file("read", path, &error))?;
    if start.is_empty() || start == expendable {
        return Ok(());
    }
    let cause = format!("{} already holds something else.", path.display());
    Err(Error::new(Code::Conflict, cause, "Choose another name, or add --force to replace it."))
}
