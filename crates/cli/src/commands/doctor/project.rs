//! Whether the folder that `baton doctor` is run in may be a copy of a known project.

use baton_api::workspace::{ListLookalikes, Lookalike};

use super::Check;
use crate::console::Console;

pub fn checks(console: &Console) -> Vec<Check> {
    let check = |project: &Lookalike| {
        let Lookalike { workspace_id, name, .. } = project;
        let detail = format!(
            "This folder has no git, and has {} as the project {name}, whose work and rules are not used here.",
            project.likeness()
        );
        Check::warning(
            "project",
            detail,
            format!("If it is that project, run `baton workspace link {workspace_id}`."),
        )
    };
    console.call(&ListLookalikes {}).iter().flat_map(|found| &found.projects).map(check).collect()
}
