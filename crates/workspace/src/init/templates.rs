//! Templates for the files that Baton can create in a workspace.

use itertools::Itertools;

use super::order::{BEYOND_MINIMUM, STANDARD};

macro_rules! template {
    ($name:literal) => {
        (
            concat!($name, ".md"),
            include_str!(concat!("../../../../assets/templates/", $name, ".template.md")),
        )
    };
}

const AGENTS: &str = template!("AGENTS").1;
pub const SNAPSHOT: &str = template!("SNAPSHOT").1;

/// Each template's file name and text. AGENTS.md is built by [`agents`] instead, since it lists whichever other files
/// exist.
pub const FIXED: &[(&str, &str)] = &[
    template!("IDENTITY"),
    template!("SOUL"),
    template!("SELF"),
    template!("USER"),
    template!("INIT"),
    template!("MEMORY"),
    template!("TOOLS"),
    template!("STATE"),
    template!("CONTEXT"),
    template!("PLAN"),
    template!("TODO"),
    template!("SNAPSHOT"),
    template!("BOOTSTRAP"),
];

/// Non-standard files that a new AGENTS.md lists in its load order if the workspace has them.
const COMPANIONS: &[&str] = &[
    "KNOWLEDGE.md",
    "INFRASTRUCTURE.md",
    "MISSIONS.md",
    "TASKS.md",
    "LEARNINGS.md",
    "WARNING.md",
    "HEARTBEAT.md",
    "BOOT.md",
    "CHECKPOINT.md",
];

/// The text of a new AGENTS.md, for a workspace that has an INIT.md and the files in `names`.
pub fn entry_file(names: &[String]) -> String {
    if names.iter().any(|name| name == "CLAUDE.md") {
        return "# AGENTS.md\n\nThe instructions for this workspace are in CLAUDE.md.\n".into();
    }
    agents(|wanted| names.iter().any(|name| name == wanted))
}

/// An AGENTS.md whose load order requires the standard files that exist, and no others.
pub fn agents(exists: impl Fn(&str) -> bool) -> String {
    let standard = STANDARD.iter().map(|name| match *name {
        name if name == "AGENTS.md" || exists(name) => (name, "Required"),
        name if BEYOND_MINIMUM.contains(&name) => (name, "Optional"),
        name => (name, "Recommended"),
    });
    let companions = COMPANIONS.iter().filter(|name| exists(name)).map(|name| (*name, "Optional"));
    let rows = standard.chain(companions).zip(1..);
    let mut rows = rows.map(|((name, need), number)| format!("| {number} | `{name}` | {need} |"));
    AGENTS.replace("{{LOAD_ORDER}}", &rows.join("\n"))
}
