//! Settings and trust decisions that keep Gemini CLI from running Baton's hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{ADAPTER, folder, settings_file};
use crate::Machine;
use crate::adapter::rules;
use crate::commands::Commands;
use crate::format::{Listed, Syntax};
use crate::machine::resolved;

/// The folder of the settings that an administrator controls.
const SYSTEM: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli"
} else if cfg!(windows) {
    r"C:\ProgramData\gemini-cli"
} else {
    "/etc/gemini-cli"
};

pub fn find(machine: &Machine) -> Vec<String> {
    let read = |file: PathBuf| (Syntax::Commented.peek(&file), file);
    let system = machine.folder("GEMINI_CLI_SYSTEM_SETTINGS_PATH");
    let system = system.unwrap_or_else(|| Path::new(SYSTEM).join("settings.json"));
    let defaults = machine.folder("GEMINI_CLI_SYSTEM_DEFAULTS_PATH");
    let defaults = defaults.unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    let trust_file = machine.folder("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let (trust, _) =
        read(trust_file.unwrap_or_else(|| folder(machine).join("trustedFolders.json")));

    // Of these three, the first that has a setting decides.
    let everywhere = [system, settings_file(machine), defaults].map(read);
    let deciding = |pointer| everywhere.iter().find(|(it, _)| it.pointer(pointer).is_some());
    let is_off = |(settings, _): &&(Value, PathBuf), pointer| {
        settings.pointer(pointer) == Some(&false.into())
    };
    let projects = machine.projects_with(trust.as_object().into_iter().flat_map(|it| it.keys()));
    let in_projects = projects.iter().map(|project| project.join(".gemini").join("settings.json"));
    let in_projects: Vec<_> =
        in_projects.filter(|file| *file != everywhere[1].1).map(read).collect();

    const ENABLED: &str = "/hooksConfig/enabled";
    let switched =
        deciding(ENABLED).into_iter().chain(&in_projects).filter(|it| is_off(it, ENABLED));
    let mut found: Vec<String> =
        switched.map(|(_, file)| rules::hooks_off("`hooksConfig.enabled`", file)).collect();
    for (settings, file) in everywhere.iter().chain(&in_projects) {
        found.extend(disabled(machine, &everywhere[1].0, settings, file));
    }
    const ASKS_TRUST: &str = "/security/folderTrust/enabled";
    let asks_trust = !deciding(ASKS_TRUST).is_some_and(|it| is_off(&it, ASKS_TRUST));
    found.extend(distrust(machine, asks_trust.then_some(&trust)));
    found
}

/// Advice if `settings` lists any of the hooks of Baton's in `user` as disabled, which `/hooks disable` does.
fn disabled(machine: &Machine, user: &Value, settings: &Value, file: &Path) -> Option<String> {
    let names = rules::texts(&settings["hooksConfig"]["disabled"]);
    let commands = Commands::for_recognising(machine, ADAPTER.id.as_str());
    let hooks = Listed::batons(&user["hooks"], &commands).into_iter().map(|(listed, _)| listed);
    let is_named = |Listed { hook, .. }: &Listed| {
        hook["name"].as_str().or(hook["command"].as_str()).is_some_and(|it| names.contains(&it))
    };
    let events: Vec<String> = hooks.filter(is_named).map(|listed| listed.place.event).collect();
    (!events.is_empty()).then(|| {
        format!(
            "`hooksConfig.disabled` in {} turns off Baton's hook on {}. Take it out of that list.",
            file.display(),
            events.join(", ")
        )
    })
}

/// Advice if Gemini CLI does not trust the folder that the person is in, where it then runs no hook at all. `decisions`
/// is `None` if its settings trust every folder.
fn distrust(machine: &Machine, decisions: Option<&Value>) -> Option<String> {
    const TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";
    let is = |name, value| machine.variable(name).is_some_and(|it| it == value);
    let refusals = [("GEMINI_RESTRICTED_MODE", "true"), (TRUST, "false")];
    if let Some((name, _)) = refusals.into_iter().find(|(name, value)| is(name, *value)) {
        return Some(rules::hooks_off_by_variable(name));
    }
    let here = resolved(machine.projects_here().first().filter(|_| !is(TRUST, "true"))?);
    let covers = |(path, decision): &(&String, &Value)| {
        let parent = Path::new(path).parent().filter(|_| *decision == "TRUST_PARENT");
        here.starts_with(resolved(parent.unwrap_or(Path::new(path))))
    };
    let nearest =
        decisions?.as_object().into_iter().flatten().filter(covers).max_by_key(|it| it.0.len());
    nearest.is_none_or(|(_, decision)| decision == "DO_NOT_TRUST").then(|| {
        format!(
            "Trust {} in Gemini CLI, with `/permissions`. Until then it runs no hook there.",
            here.display()
        )
    })
}
