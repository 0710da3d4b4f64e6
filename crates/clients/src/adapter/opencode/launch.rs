//! Starts OpenCode with a brief. OpenCode adds the files listed under `instructions` to its system prompt, and merges
//! that list from all of its configuration, so Baton adds the brief through a configuration variable.

use std::process::Command;

use baton_api::{Error, Result};
use serde_json::json;

use super::Variant;
use crate::format::Syntax;
use crate::launch::{BriefFolder, Handover};

impl Variant {
    pub fn launch(&self, handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
        let variable = format!("{}_CONFIG_CONTENT", self.variable_prefix);
        let own = handover.machine.variable(&variable).map(|text| text.to_string_lossy());
        let mut config = Syntax::Relaxed.value(own.as_deref().unwrap_or("{}")).map_err(|flaw| {
            Error::invalid(format!("{variable} {flaw}."), "Correct or unset that variable.")
        })?;
        let (folder, file) = handover.save_in_data_folder()?;
        let mut instructions = config["instructions"].as_array().cloned().unwrap_or_default();
        instructions.push(json!(file.to_string_lossy()));
        config["instructions"] = instructions.into();
        command.env(variable, config.to_string());
        command.arg(format!(
            "--prompt={}",
            handover.prompt("among the instructions in your system prompt.")
        ));
        Ok(folder)
    }
}
