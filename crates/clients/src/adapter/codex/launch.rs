//! Starts Codex with a brief. The brief is saved as a skill, because Codex gives its model the full text of any skill
//! that the prompt names.
//!
//! A Codex profile could carry the brief too, but it would override the person's `developer_instructions`. Codex would
//! also save the person's choices, such as trusting the folder, in that profile, and they would be lost when it is
//! deleted.

use std::process::Command;

use baton_api::Result;

use crate::launch::{BriefFolder, Handover};

/// Skill settings that stop Codex from offering the brief to the person's other conversations.
const ONLY_WHEN_NAMED: &str = "policy:\n  allow_implicit_invocation: false\n";

pub fn launch(handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
    let folder = BriefFolder::create(&handover.client_folder.join("skills"))?;
    let name = folder.name();
    let header = format!("---\nname: {name}\ndescription: Baton's brief of unfinished work\n---");
    folder.write("agents/openai.yaml", ONLY_WHEN_NAMED)?;
    folder.write("SKILL.md", &format!("{header}\n{}", handover.brief))?;
    command.arg("--").arg(handover.prompt(&format!("attached as ${name}")));
    Ok(folder)
}
