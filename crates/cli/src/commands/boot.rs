use std::path::PathBuf;

use baton_api::printable;
use baton_workspace::init::{self, Options, Wake};

use super::init::{listed, reading_options, workspace_folder};
use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Boot {
    /// The workspace's folder [default: the working directory]
    dir: Option<PathBuf>,
    /// Do not record this boot in CONTEXT.md
    #[arg(long)]
    check: bool,
}

impl Boot {
    pub fn run(self, console: &Console) -> Outcome {
        let folder = workspace_folder(console, self.dir)?;
        let options =
            reading_options(console, &folder, |options| init::boot(&folder, options).quarantined)?;
        console.show(&init::boot(&folder, &Options { write: !self.check, ..options }), describe)
    }
}

fn describe(wake: &Wake) -> String {
    let fields = [
        ("Status", &wake.status),
        ("Objective", &wake.objective),
        ("Working on", &wake.working_on),
        ("Next action", &wake.next_action),
    ];
    let lines = (fields.into_iter())
        .filter_map(|(label, text)| Some(format!("{label}: {}", text.as_ref()?)))
        .chain([format!("Open tasks: {}", wake.open_tasks)])
        .chain(wake.doubts.iter().map(|doubt| format!("Doubt: {doubt}")))
        .chain(listed("Written", &wake.written))
        .chain(wake.needs_init.then(|| "Run `baton init` before going on.".to_owned()));
    lines.map(|line| printable(&line)).collect::<Vec<_>>().join("\n")
}
