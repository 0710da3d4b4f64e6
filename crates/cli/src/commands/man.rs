use std::path::PathBuf;

use baton_api::Error;
use serde_json::json;

use crate::console::{Console, Outcome};
use crate::help;

#[derive(clap::Args)]
pub struct Man {
    /// The folder to write the man pages to; `man` expects it to be named man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Man {
    pub fn run(self, console: &Console) -> Outcome {
        let folder = &self.folder;
        std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(help::explained(), folder))
            .map_err(|error| Error::file("write to", folder, &error))?;
        console.show(&json!({ "folder": folder.to_string_lossy() }), |_| {
            format!("The pages are in {}.", folder.display())
        })
    }
}
