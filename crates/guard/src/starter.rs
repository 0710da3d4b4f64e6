//! The starter set: a few rules against losing work, which suit nearly every project.

/// Each starter rule is stored as an ordinary rule in these words, so it can be suspended alone.
pub const STARTER_RULES: [&str; 5] = [
    "Never discard uncommitted changes in the working tree.",
    "Never force-push.",
    "Never delete unmerged branches or stashes.",
    "Never delete recursively outside the project, except temporary files.",
    "Never drop a whole database.",
];
