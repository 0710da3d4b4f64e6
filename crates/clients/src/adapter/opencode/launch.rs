//! Starts OpenCode with a brief. OpenCode adds the files listed under `instructions` to its system prompt, and merges
//! that list from all of its configuration, so Baton adds the brief through a configuration variable.

use std::process::Command;

use baton_api::{Error, Result};
use serde_json::json;

use crate::format::Syntax;
use crate::launch::{BriefFolder, Handover};

const VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

pub fn launch(handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
    let own = handover.machine.variable(VARIABLE).map(|text| text.to_string_lossy());
    let mut config = Syntax::Relaxed.value(own.as_deref().unwrap_or("{}")).map_err(|flaw| {
        Error::invalid(format!("{VARIABLE} {flaw}."), "Correct or unset that variable.")
    })?;
    let (folder, file) = handover.save_in_data_folder()?;
    let mut instructions = config["instructions"].as_array().cloned().unwrap_or_default();
    instructions.push(json!(file.to_string_lossy()));
    config["instructions"] = instructions.into();
    command.env(VARIABLE, config.to_string());
    command.arg(format!(
        "--prompt={}",
        handover.prompt("among the instructions in your system prompt.")
    ));
    Ok(folder)
}
