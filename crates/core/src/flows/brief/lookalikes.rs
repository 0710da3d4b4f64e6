//! Tells an agent in a folder without git that the work and rules may be in a project that the folder is a copy of.

use baton_api::workspace::Lookalike;
use baton_workspace::quote;

use super::layout::{Section, Urgency};
use crate::flows::workspaces::lookalikes;
use crate::kernel::Result;
use crate::kernel::boundary::Gate;

pub fn section(gate: &Gate<'_>, has_task: bool) -> Result<Section> {
    let mut projects = lookalikes::find(gate.db, gate.call)?;
    // Two folders on one machine that both have work, and share only a name, are most likely two projects.
    projects.retain(|it| !has_task || !it.is_here || it.same_instructions);
    let line = |project: &Lookalike| {
        let Lookalike { workspace_id, name, .. } = project;
        format!(
            "`baton workspace link {workspace_id}` for {}, which has {}",
            quote(name),
            project.likeness()
        )
    };
    let (opening, urgency) = match has_task {
        true => ("This", Urgency::Background),
        false => ("Nothing to resume, but this", Urgency::Warning),
    };
    let title = format!(
        "{opening} may be a copy of a known project. For its work and rules, the person can run"
    );
    Ok(Section::own(title, urgency, projects.iter().map(line)))
}
