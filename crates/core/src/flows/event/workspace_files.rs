//! The part of a start hook's answer that gives INIT's report and the workspace's files. It takes whatever room the
//! rest of the answer has left.

use std::path::Path;

use baton_api::event::{Intervention, Slot};
use baton_api::printable;
use baton_clients::Adapter;
use baton_clients::hook::{BRIEF_HEADING, MOST_BYTES};
use baton_recall::tokens::estimate;
use baton_workspace::init::{Loaded, read_text};
use itertools::Itertools;

use crate::flows::brief;
use crate::kernel::{Call, Result, workspace};
use crate::subjects::init::{self, Check, Inspection, context};

const HEADING: &str = "## INIT\n";
/// The bytes kept free for the line that says how many rules were left out.
const SPARE_BYTES: usize = 100;
/// The shortest instruction file of a client, such as CLAUDE.md, whose text is looked for inside other files. A shorter
/// one is not, since it could match by chance.
const SHORTEST_COPY: usize = 80;

pub struct WorkspaceFiles {
    inspection: Result<Inspection>,
    /// The loaded files that are left out because the client reads them by itself.
    skipped: Vec<String>,
}

impl WorkspaceFiles {
    /// Runs INIT on `folder`. A failure is kept for the answer, so that it does not prevent the brief.
    pub fn load(call: &Call, folder: &Path, may_write: bool) -> Self {
        let check = Check { write: may_write, is_session_start: true, ..Check::reading(call.now) };
        let mut inspection = workspace::registered_for_write(call)
            .and_then(|place| init::inspect(&call.clone().at(place), folder, check));
        let skipped = match (&mut inspection, Adapter::named(call.caller.name())) {
            (Ok(inspection), Ok(client)) => remove_known(&mut inspection.files, folder, client),
            _ => Vec::new(),
        };
        Self { inspection, skipped }
    }

    /// Takes the last checkpoint into account. `is_briefed` says that a task's brief has already said whether the state
    /// files or the checkpoint is out of date.
    pub fn with_checkpoint(mut self, call: &Call, is_briefed: bool) -> Self {
        if let Ok(Inspection { report, .. }) = &mut self.inspection {
            brief::add_checkpoint(call, report);
            report.behind.take_if(|_| is_briefed);
        }
        self
    }

    /// The message, cut so that with `others` it stays within `budget` tokens and the bytes that clients accept.
    pub fn beside(self, others: &[Intervention], budget: usize) -> Intervention {
        let mut text = HEADING.to_owned();
        match self.inspection {
            Err(failure) => text += &printable(&format!("It could not run. {}", failure.0)),
            Ok(Inspection { mut report, files }) => {
                // The files are quoted under their names, so a list of them would only take room.
                (report.loaded, report.written) = (Vec::new(), Vec::new());
                let skipped = match self.skipped.join(", ") {
                    names if names.is_empty() => names,
                    names => printable(&format!("Left out, as your client loads them: {names}")),
                };
                let said = others.iter().map(|other| other.text.as_str());
                let said = said.chain([BRIEF_HEADING, HEADING, &skipped]).join("\n");
                let bytes = MOST_BYTES.saturating_sub(said.len() + SPARE_BYTES);
                let rest = format!(
                    "call workspace_init with token_budget {} for all",
                    context::budget_for_all(&files)
                );
                let mut tokens = budget.saturating_sub(estimate(&said));
                let mut body = context::write(&report, &files, tokens, &rest);
                while body.len() > bytes && tokens > 0 {
                    tokens = (tokens * bytes / body.len()).saturating_sub(10);
                    body = context::write(&report, &files, tokens, &rest);
                }
                text.extend([body.trim_end(), "\n\n", &skipped]);
            }
        }
        Intervention { slot: Slot::Orient, text: text.trim_end().to_owned(), about_id: None }
    }
}

/// Removes from `files` what `client` puts in its model's context by itself, and returns the paths of the files that
/// were removed completely.
fn remove_known(files: &mut Vec<Loaded>, folder: &Path, client: &Adapter) -> Vec<String> {
    let loaded = client.loaded_in(folder);
    let own = loaded.iter().filter_map(|name| Some((*name, read_text(folder, name)?)));
    let own = own.collect_vec();
    let is_known = |file: &mut Loaded| {
        let import = format!("@{}", file.path);
        let imports = |text: &str| text.split_whitespace().any(|word| word == import);
        loaded.contains(&file.path.trim_start_matches("../"))
            || own
                .iter()
                .any(|(_, text)| *text == file.text || (client.follows_imports && imports(text)))
    };
    let skipped = files.extract_if(.., is_known).map(|file| file.path).collect();
    // `baton init --adopt` copies a client's instructions into AGENTS.md, so the client may already know that part of
    // the file.
    for (name, text) in own.iter().filter(|(_, text)| text.len() >= SHORTEST_COPY) {
        let copy = text.trim().lines().join("\n");
        for file in files.iter_mut() {
            file.text = file.text.replace(&copy, &format!("(The text of {name}.)"));
        }
    }
    skipped
}
