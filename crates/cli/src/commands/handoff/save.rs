//! `baton handoff create` and `baton handoff save`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use baton_api::conversation::ListUnfinished;
use baton_api::handoff::{GetHandoff, Packed, RevokeHandoff, SaveHandoff};
use baton_api::oversight::HandOffWork;
use baton_api::{Error, Result, printable};
use baton_core::AtomicFile;
use serde::Serialize;

use crate::commands::artefact::begin_transit;
use crate::commands::erase::note_saved;
use crate::commands::export::protect;
use crate::console::{Console, Outcome, absolute};
use crate::terminal::{self, while_showing};

#[derive(clap::Args)]
pub struct Create {
    /// The work item or conversation; by default, the one that `baton continue` would offer first
    #[arg(value_name = "WORK_ID")]
    work: Option<String>,
    /// The only agent that may accept it
    #[arg(long, value_name = "AGENT")]
    to: Option<String>,
    /// A message for whoever takes the task over
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    /// Also write it to this file, for another machine
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    options: FileOptions,
}

#[derive(clap::Args)]
pub struct Save {
    /// The handoff's id
    id: String,
    /// The file to write
    file: PathBuf,
    #[command(flatten)]
    options: FileOptions,
}

#[derive(clap::Args)]
struct FileOptions {
    /// Add the uncommitted changes and unpushed commits, after naming any secret in them
    #[arg(long, requires = "file")]
    with_changes: bool,
    /// Leave out the part for your paired devices, which makes a smaller file for someone else
    #[arg(long, requires = "file")]
    for_import: bool,
    /// Replace the file if it holds something else
    #[arg(long, requires = "file")]
    force: bool,
}

#[derive(Serialize)]
struct Saved {
    path: Option<PathBuf>,
    #[serde(flatten)]
    packed: Packed,
}

impl Create {
    pub fn run(self, console: &Console) -> Outcome {
        let Self { work, to, message, file, options } = self;
        file.as_ref().map_or(Ok(()), |file| options.protect(file, None))?;
        let work_id = work.map_or_else(|| first_unfinished(console), Ok)?;
        let handoff = console.call(&HandOffWork { work_id, target_agent: to, message })?;
        let handoff_id = handoff.handoff_id.clone();
        let packed = match &file {
            None => console.call(&SaveHandoff { handoff_id, ..SaveHandoff::default() }),
            Some(file) => options.write(console, handoff_id, file),
        };
        // If the file cannot be written, revoke the handoff, since nobody could ever accept it.
        let revoke = |_: &Error| {
            drop(console.call(&RevokeHandoff { handoff_id: handoff.handoff_id.clone() }))
        };
        let mut packed = packed.inspect_err(revoke)?;
        packed.warnings.extend(handoff.notice.filter(|notice| !packed.warnings.contains(notice)));
        console.show(&Saved { path: file, packed }, describe)
    }
}

fn first_unfinished(console: &Console) -> Result<String> {
    let first = console.call(&ListUnfinished::default())?.candidates.into_iter().next();
    first.map(|task| task.id).ok_or_else(|| {
        Error::not_found(
            "There is no unfinished task in this project.",
            "Name one from `baton work list --all`. A client's conversations count after `baton setup`.",
        )
    })
}

impl Save {
    pub fn run(self, console: &Console) -> Outcome {
        let handoff_id = console.call(&GetHandoff { handoff_id: self.id })?.handoff_id;
        self.options.protect(&self.file, Some(&handoff_id))?;
        let packed = self.options.write(console, handoff_id, &self.file)?;
        console.show(&Saved { path: Some(self.file), packed }, describe)
    }
}

impl FileOptions {
    /// Refuses to overwrite a file without asking, unless it was saved from the same handoff. Another handoff's file
    /// may be the only copy of its work.
    fn protect(&self, path: &Path, handoff_id: Option<&str>) -> Result<()> {
        let start = format!(r#"{{"handoff_id":{}"#, serde_json::json!(handoff_id));
        protect(path, start.as_bytes(), self.force)
    }

    /// Has the daemon write the handoff's file in the data folder, and copies it out after showing its warnings.
    fn write(&self, console: &Console, handoff_id: String, path: &Path) -> Result<Packed> {
        let unwritable = |error| Error::file("write", path, &error);
        let mut file = AtomicFile::create(&absolute(path)?).map_err(unwritable)?;
        let mut transit = begin_transit()?;
        let input = SaveHandoff {
            handoff_id,
            transit: Some(transit.name()),
            with_changes: self.with_changes,
            for_import: self.for_import,
        };
        let packed = while_showing("Packing", || console.call(&input))?;
        if packed.needs_consent && io::stdin().is_terminal() && !console.wants_json() {
            console.tell(&section("Before you pass it on", &packed.warnings));
            if !terminal::agrees("Write the file anyway?")? {
                return Err(Error::invalid(
                    "No file was written.",
                    "Take out what must not leave, and try again.",
                ));
            }
        }
        note_saved(console, &packed.handoff_id, path)?;
        io::copy(&mut transit.file, &mut file).and_then(|_| file.commit()).map_err(unwritable)?;
        Ok(packed)
    }
}

fn describe(Saved { path, packed }: &Saved) -> String {
    let id = &packed.handoff_id;
    let first_line = match path {
        Some(path) => printable(&format!("Wrote {id} to {}.", path.display())),
        None => format!("Made {id}. For another machine: `baton handoff save {id} FILE`"),
    };
    let sections = [
        ("With it go", &packed.included),
        ("Left out", &packed.left_out),
        ("Before you pass it on", &packed.warnings),
    ];
    let sections = sections
        .iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(title, items)| section(title, items));
    Vec::from_iter([first_line].into_iter().chain(sections)).join("\n")
}

fn section(title: &str, items: &[String]) -> String {
    items.iter().fold(format!("{title}:"), |text, item| text + "\n  " + &printable(item))
}
