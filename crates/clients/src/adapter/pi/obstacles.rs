//! Settings that keep Pi from running Baton's hooks or tools. `pi config` writes them, in the list `extensions`.

use std::path::{Path, PathBuf};

use super::{extension_file, folder};
use crate::Machine;
use crate::adapter::rules;
use crate::format::{NAME, Syntax};

pub fn to_hooks(machine: &Machine) -> Vec<String> {
    let (file, extension) = (settings_file(machine), extension_file(machine));
    let settings = Syntax::Strict.peek(&file);
    let entries = rules::texts(&settings["extensions"]);
    let marked = |mark| entries.iter().filter_map(move |entry| entry.strip_prefix(mark));
    let is_batons = |path: &str| folder(machine).join(path) == extension;
    let covers_batons = |pattern: &str| {
        let whole = extension.to_string_lossy();
        let names = ["baton.js", "extensions/baton.js", &*whole];
        names.iter().any(|name| fast_glob::glob_match(pattern, name))
    };
    // `-PATH` overrides `+PATH`, which overrides `!PATTERN`.
    let is_off =
        marked('-').any(is_batons) || marked('!').any(covers_batons) && !marked('+').any(is_batons);
    is_off.then(|| rules::hooks_off("An entry of `extensions`", &file)).into_iter().collect()
}

pub fn to_tools(machine: &Machine) -> Vec<String> {
    let in_projects = machine.projects_here().into_iter().map(|project| project.join(".pi"));
    std::iter::once(folder(machine)).chain(in_projects).flat_map(|it| in_folder(&it)).collect()
}

fn in_folder(folder: &Path) -> Vec<String> {
    let [settings, servers] = ["settings.json", "mcp.json"].map(|name| folder.join(name));
    let has_no_mcp =
        rules::texts(&Syntax::Strict.peek(&settings)["extensions"]).contains(&"-builtin:mcp");
    let is_hidden = Syntax::Strict.peek(&servers)["mcpServers"][NAME]["exposure"] == "hidden";
    let found = [
        has_no_mcp.then(|| rules::overridden_by("`-builtin:mcp`", &settings)),
        is_hidden.then(|| rules::overridden_by("`exposure`", &servers)),
    ];
    found.into_iter().flatten().collect()
}

fn settings_file(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}
