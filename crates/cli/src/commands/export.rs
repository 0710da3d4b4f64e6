use std::path::{Path, PathBuf};

use baton_api::{Error, Result, printable, proof};

use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Export {
    /// Where to write it, as JSON Lines
    file: PathBuf,
    /// Only this work item; the global --workspace gives only that project
    #[arg(long, value_name = "ID")]
    work: Option<String>,
}

impl Export {
    pub fn run(self, console: &Console) -> Outcome {
        let project = match console.workspace() {
            Some(name) if name != "global" && Path::new(name).is_dir() => {
                Some(absolute(Path::new(name))?.to_string_lossy().into_owned())
            }
            name => name.map(str::to_owned),
        };
        let input = proof::Export { path: absolute(&self.file)?, project, work_id: self.work };
        console.show(&console.call(&input)?, |exported| {
            format!(
                "Exported {} to {}: {} entries, {} of them with the body withheld.\nSigned by {}",
                exported.scope,
                printable(&exported.path.to_string_lossy()),
                exported.entries,
                exported.withheld,
                exported.exported_by
            )
        })
    }
}

/// The daemon has another working directory.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let whole = std::path::absolute(path).map_err(|error| Error::file("find", path, &error))?;
    if whole.to_str().is_none() {
        return Err(Error::invalid(format!("The path {whole:?} is not Unicode."), "Rename it."));
    }
    Ok(whole)
}
