//! Starts Copilot CLI with a brief, as an instruction file in a folder that is added to those that it searches.

use std::process::Command;

use baton_api::{Error, Result};

use crate::launch::{BriefFolder, Handover};

/// A list of folders, separated by commas.
const FOLDERS_VARIABLE: &str = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";
/// Instructions that apply to every file are given to the model whole. Others are only listed.
const HEADER: &str = "---\napplyTo: \"**\"\n---\n";

pub fn launch(handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
    let folder = handover.private_folder()?;
    if folder.path().as_os_str().as_encoded_bytes().contains(&b',') {
        return Err(Error::invalid(
            "Copilot CLI cannot be given a brief from Baton's data folder, whose path has a comma.",
            "Run `baton continue --print`, and paste the brief.",
        ));
    }
    let text = format!("{HEADER}{}", handover.brief);
    folder.write(".github/instructions/brief.instructions.md", &text)?;
    let mut folders = folder.path().as_os_str().to_owned();
    if let Some(persons) = handover.machine.variable(FOLDERS_VARIABLE) {
        folders.push(",");
        folders.push(persons);
    }
    command.env(FOLDERS_VARIABLE, folders);
    command.arg("--interactive").arg(handover.prompt("among your custom instructions."));
    Ok(folder)
}
