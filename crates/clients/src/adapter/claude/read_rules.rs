//! Checks a file against Claude Code's `Read` rules in `permissions.deny` and `permissions.ask`. `allow` rules are
//! ignored, since they cannot override these.

use std::path::PathBuf;

use crate::Machine;
use crate::read_rules::{Target, real_home, settings};

pub fn denied_by(machine: &Machine, target: &Target<'_>) -> Option<PathBuf> {
    let projects = target.folders.iter().chain([&target.main_root]);
    super::all_settings_files(machine, projects).into_iter().find(|file| {
        let permissions = &settings(file)["permissions"];
        let rules = ["deny", "ask"].into_iter().filter_map(|list| permissions[list].as_array());
        rules.flatten().filter_map(|rule| rule.as_str()).any(|rule| covers(rule, machine, target))
    })
}

/// Whether a `Read(PATTERN)` rule matches the file. A pattern that starts with `//` is absolute, one with `~/` is
/// relative to the home folder, and any other is relative to the project.
fn covers(rule: &str, machine: &Machine, target: &Target<'_>) -> bool {
    let Some(pattern) = rule.trim().strip_prefix("Read(").and_then(|rest| rest.strip_suffix(')'))
    else {
        return rule.trim() == "Read";
    };
    if let Some(absolute) = pattern.strip_prefix("//") {
        // On Windows the drive is the first folder, as in `//c/Users`.
        let on_drive =
            absolute.split_once('/').filter(|(drive, _)| cfg!(windows) && drive.len() == 1);
        let pattern = format!("/{}", on_drive.map_or(absolute, |(_, rest)| rest));
        target.path.ancestors().last().is_some_and(|disk| target.matches(disk, &pattern))
    } else if let Some(in_home) = pattern.strip_prefix("~/") {
        target.matches(&real_home(machine), &format!("/{in_home}"))
    } else {
        let pattern = pattern.strip_prefix("./").unwrap_or(pattern);
        target.folders.iter().any(|folder| target.matches(folder, pattern))
    }
}
