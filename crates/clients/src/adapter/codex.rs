use std::path::Path;

use toml_edit::DocumentMut;

use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Hooks, Json, Syntax, Toml};

const REVIEW: &str =
    "Open Codex and trust Baton's hooks under `/hooks`. It runs none until you have.";

pub fn adapter(machine: &Machine) -> Adapter {
    let folder = machine.folder_or("CODEX_HOME", ".codex");
    let (config, hooks) = (folder.join("config.toml"), folder.join("hooks.json"));
    let hooks_await = is_reviewed(&config, &hooks).is_none_or(|is| !is).then(|| REVIEW.to_owned());
    Adapter {
        name: "Codex",
        program: "codex",
        folder,
        files: vec![
            ConfigFile::new(config, Toml),
            ConfigFile::new(hooks, Json::new(Syntax::Strict).hooks(Hooks::USUAL)),
        ],
        advice: None,
        hooks_await,
    }
}

/// Codex notes each review under the hook's place, as `FILE:EVENT:GROUP:INDEX`. Baton's start hook stands for the rest.
fn is_reviewed(config: &Path, hooks: &Path) -> Option<bool> {
    let groups = Syntax::Strict.peek(hooks)["hooks"]["SessionStart"].clone();
    let is_ours = |group: &serde_json::Value| group.to_string().contains("hook codex start");
    let place =
        format!("hooks.json:session_start:{}:", groups.as_array()?.iter().position(is_ours)?);
    let config: DocumentMut = std::fs::read_to_string(config).ok()?.parse().ok()?;
    let reviews = config.get("hooks")?.get("state")?.as_table_like()?;
    Some(
        reviews
            .iter()
            .any(|(key, review)| key.contains(&place) && review.get("trusted_hash").is_some()),
    )
}
