//! The person's trust in Codex's hooks. Codex silently skips a hook that is untrusted, changed or turned off. It keeps
//! each decision in `config.toml`, under the hook's file and position, with a hash of the hook.

use std::path::Path;

use data_encoding::HEXLOWER;
use heck::ToSnakeCase;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Item};

use super::{ADAPTER, EVENTS, hook_files};
use crate::Machine;
use crate::commands::Commands;
use crate::format::{Listed, Syntax, Toml, text};
use crate::machine::is_same;
use crate::setup::Edit;

/// Codex's default timeouts for a hook, in seconds: normally, and while Codex is shutting down.
const DEFAULT_TIMEOUT: u64 = 600;
const DEFAULT_WHILE_STOPPING: u64 = 1;
/// Codex's default for `additionalContextLimit`, in tokens.
const DEFAULT_CONTEXT_LIMIT: u64 = 2500;
const EVENTS_WITH_CONTEXT: [&str; 5] =
    ["SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"];
const EVENTS_WITHOUT_MATCHER: [&str; 3] = ["UserPromptSubmit", "Stop", "Interrupt"];

/// A hook as Codex identifies it.
struct Identity<'a> {
    file: &'a Path,
    /// The hook's position, as `:EVENT:GROUP:INDEX`.
    position: String,
    hash: String,
}

impl<'a> Identity<'a> {
    fn of(listed: &Listed, file: &'a Path) -> Self {
        let (place, hash) = (&listed.place, hash(listed, &listed.hook["command"]));
        let (event, member) = (place.event.to_snake_case(), place.member.unwrap_or_default());
        Self { file, position: format!(":{event}:{}:{member}", place.entry), hash }
    }

    /// The key of the decision on this hook among `decisions`. Codex may have spelt the file's path in another way.
    fn key_in(&self, decisions: &Value) -> Option<String> {
        let is_own = |key: &&String| {
            key.strip_suffix(&self.position).is_some_and(|file| is_same(Path::new(file), self.file))
        };
        decisions.as_object()?.keys().find(is_own).cloned()
    }

    /// The key for a new decision on this hook. Codex resolves the links in the path of `CODEX_HOME`, but not of `HOME`,
    /// so the folder is spelt as in the key of the `former` decision.
    fn key_like(&self, former: &str) -> Option<String> {
        let former_file = Path::new(former.rsplitn(4, ':').last()?);
        Some(format!(
            "{}{}",
            former_file.with_file_name(self.file.file_name()?).display(),
            self.position
        ))
    }
}

/// What the person must do, if Codex will skip any of Baton's hooks.
pub fn obstacle(machine: &Machine) -> Option<String> {
    let files = hook_files::read(machine);
    let decisions = &Toml::peek(&files[0].0)["hooks"]["state"];
    let commands = Commands::for_recognising(machine, ADAPTER.id.as_str());
    let mut hooks = Vec::new();
    for (file, lists) in &files {
        for (listed, _) in Listed::batons(lists, &commands) {
            let identity = Identity::of(&listed, file);
            let decision = identity.key_in(decisions).map(|key| &decisions[key]);
            let runs = decision
                .is_some_and(|it| it["trusted_hash"] == identity.hash && it["enabled"] != false);
            hooks.push((listed.place.event, runs));
        }
    }
    let is_skipped = |event: &&str| hooks.contains(&(event.to_string(), false));
    let skipped: Vec<&str> = EVENTS.iter().map(|event| event.name).filter(is_skipped).collect();
    (!skipped.is_empty()).then(|| {
        format!(
            "Open Codex and trust Baton's hooks under `/hooks`. \
             Until then it skips those that are new, changed or turned off: {}.",
            skipped.join(", ")
        )
    })
}

/// Makes each of the person's decisions follow its hook, if the planned edits move that hook. Otherwise, taking out
/// Baton's hook would make Codex skip all that come after it. Nothing gains trust that the person has not given.
pub fn follow_moved_hooks(edits: &mut [Edit], commands: &Commands) {
    let [config, hooks] = edits else { return };
    let toml = |saved| toml::from_str::<Value>(&text::plain(saved)).unwrap_or_default();
    let json = |saved| Syntax::Strict.value(&text::plain(saved)).unwrap_or_default();
    let before = [(&config.path, toml(config.before())), (&hooks.path, json(hooks.before()))];
    let after = [(&config.path, toml(config.after())), (&hooks.path, json(hooks.after()))];
    let decisions = &before[0].1["hooks"]["state"];

    let mut unclaimed = Vec::new();
    for (file, root) in &after {
        unclaimed.extend(Listed::all(&root["hooks"]).iter().map(|it| Identity::of(it, file)));
    }
    let mut moves = Vec::new();
    for (file, root) in &before {
        for listed in Listed::all(&root["hooks"]) {
            let old = Identity::of(&listed, file);
            // A line of the person's from which only Baton's command is taken out is still the same hook.
            let remainder = listed.as_batons(commands).and_then(|line| line.remainder);
            let shortened = remainder.map(|line| hash(&listed, &line.into()));
            let is_it =
                |new: &Identity| new.hash == old.hash || Some(&new.hash) == shortened.as_ref();
            let Some(index) = unclaimed.iter().position(is_it) else { continue };
            let new = unclaimed.remove(index);
            if (new.file, &new.position, &new.hash) != (old.file, &old.position, &old.hash) {
                moves.push(Move::between(&old, new, decisions));
            }
        }
    }
    if !moves.is_empty()
        && let Ok(moved) = text::edit(config.after(), |text| apply(&moves, text))
    {
        config.amend(moved);
    }
}

/// How the decisions change for one hook that has moved.
struct Move {
    /// The keys to drop: the hook's former one, and that of whichever hook was in its new position.
    stale: [Option<String>; 2],
    /// The new key and the decision, if the person had made one.
    decision: Option<(String, Value)>,
}

impl Move {
    fn between(old: &Identity, new: Identity, decisions: &Value) -> Self {
        let former = old.key_in(decisions);
        let decision = former.as_ref().and_then(|key| {
            let mut decision = decisions[key].clone();
            if decision["trusted_hash"] == old.hash {
                decision["trusted_hash"] = new.hash.as_str().into();
            }
            Some((new.key_like(key)?, decision))
        });
        Self { stale: [former, new.key_in(decisions)], decision }
    }
}

fn apply(moves: &[Move], text: &str) -> Result<String, toml_edit::TomlError> {
    let mut document: DocumentMut = text.parse()?;
    let lists = document.get_mut("hooks").and_then(Item::as_table_like_mut);
    let Some(decisions) = lists.and_then(|it| it.get_mut("state")?.as_table_like_mut()) else {
        return Ok(text.to_owned());
    };
    for key in moves.iter().flat_map(|it| &it.stale).flatten() {
        decisions.remove(key);
    }
    for (key, decision) in moves.iter().filter_map(|it| it.decision.as_ref()) {
        let fields: DocumentMut = toml::to_string(decision).unwrap_or_default().parse()?;
        decisions
            .insert(key, Item::Table(fields.iter().map(|(key, it)| (key, it.clone())).collect()));
    }
    Ok(document.to_string())
}

/// Computes the hash of a hook with this `command` as Codex does: over a group with only this hook, defaults filled in
/// and ignored fields left out, as compact JSON with sorted keys.
fn hash(Listed { place, hook, entry }: &Listed, command: &Value) -> String {
    let (event, given) = (place.event.as_str(), hook["timeout"].as_u64());
    let timeout = match EVENTS.iter().find(|it| it.name == event).and_then(|it| it.most_seconds) {
        Some(most) => given.unwrap_or(DEFAULT_WHILE_STOPPING).min(most.into()),
        None => given.unwrap_or(DEFAULT_TIMEOUT),
    };
    let for_windows = Some(&hook["commandWindows"]).filter(|it| cfg!(windows) && it.is_string());
    let mut known = json!({
        "type": hook["type"], "command": for_windows.unwrap_or(command),
        "timeout": timeout.max(1), "async": hook["async"] == true,
    });
    if hook["statusMessage"].is_string() {
        known["statusMessage"] = hook["statusMessage"].clone();
    }
    let limit = hook["additionalContextLimit"].as_u64().filter(|it| *it != DEFAULT_CONTEXT_LIMIT);
    if let Some(limit) = limit.filter(|_| EVENTS_WITH_CONTEXT.contains(&event)) {
        known["additionalContextLimit"] = limit.into();
    }
    let mut group = json!({ "event_name": event.to_snake_case(), "hooks": [known] });
    if entry["matcher"].is_string() && !EVENTS_WITHOUT_MATCHER.contains(&event) {
        group["matcher"] = entry["matcher"].clone();
    }
    group.sort_all_objects();
    format!("sha256:{}", HEXLOWER.encode(&Sha256::digest(group.to_string())))
}
