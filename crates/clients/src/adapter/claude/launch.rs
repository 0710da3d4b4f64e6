//! Starts Claude Code with a brief, passed as a file that it appends to its system prompt.

use std::process::Command;

use baton_api::Result;

use crate::launch::{BriefFolder, Handover};

pub fn launch(handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
    let (folder, file) = handover.save_in_data_folder()?;
    command.arg("--append-system-prompt-file").arg(file);
    command.arg("--").arg(handover.prompt("at the end of your system prompt."));
    Ok(folder)
}
