//! Codex gives its model the whole text of a skill that the prompt names, so the brief is saved as a skill.
//!
//! A profile could carry it too, but would replace the person's `developer_instructions`. Codex would also save in the
//! profile whatever the person chose while it ran, such as to trust the folder, and that would go with the brief.

use std::process::Command;

use baton_api::Result;

use crate::launch::{BriefFolder, Handover};

/// Keeps the skill from the models of the person's other conversations.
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
