//! Checks that the person has trusted Baton's hooks in Codex. Codex silently skips a hook that is untrusted, or has
//! changed since it was trusted.

use std::path::Path;

use data_encoding::HEXLOWER;
use heck::ToSnakeCase;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{ADAPTER, EVENTS};
use crate::format::{Event, Syntax};
use crate::machine::is_same;

/// Codex's default timeouts for a hook, in seconds: normally, and while Codex is shutting down.
const DEFAULT_TIMEOUT: u64 = 600;
const DEFAULT_WHILE_STOPPING: u64 = 1;

/// What the person must do, if Codex will skip any of Baton's hooks.
pub fn obstacle(config: &Value, hooks_file: &Path) -> Option<String> {
    let hooks = Syntax::Strict.peek(hooks_file);
    let is_skipped = |event: &&Event| {
        batons_hook(&hooks["hooks"][event.name], event).is_some_and(|(place, hash)| {
            let review = review(config, hooks_file, &place);
            !review.is_some_and(|it| it["trusted_hash"] == hash && it["enabled"] != false)
        })
    };
    let skipped: Vec<&str> = EVENTS.iter().filter(is_skipped).map(|event| event.name).collect();
    (!skipped.is_empty()).then(|| {
        format!(
            "Open Codex and trust Baton's hooks under `/hooks`. \
             Until then it skips those that are new, changed or turned off: {}.",
            skipped.join(", ")
        )
    })
}

/// Finds Baton's hook among an event's hook groups. Returns its position, as `:EVENT:GROUP:INDEX`, and the hash by
/// which Codex trusts it.
fn batons_hook(groups: &Value, event: &Event) -> Option<(String, String)> {
    let words = format!(" hook {} {}", ADAPTER.id, event.moment);
    let is_ours = |hook: &Value| hook["command"].as_str().is_some_and(|line| line.contains(&words));
    groups.as_array()?.iter().enumerate().find_map(|(group_index, group)| {
        let index = group["hooks"].as_array()?.iter().position(is_ours)?;
        let place = format!(":{}:{group_index}:{index}", event.name.to_snake_case());
        Some((place, hash(event, &group["matcher"], &group["hooks"][index])))
    })
}

/// Finds the person's trust decision for a hook, which Codex stores in its configuration under the hook's file and
/// position.
fn review<'a>(config: &'a Value, hooks_file: &Path, place: &str) -> Option<&'a Value> {
    config["hooks"]["state"].as_object()?.iter().find_map(|(key, review)| {
        is_same(Path::new(key.strip_suffix(place)?), hooks_file).then_some(review)
    })
}

/// Computes a hook's hash as Codex does: over a group with only this hook, defaults filled in, as compact JSON with
/// sorted keys.
fn hash(event: &Event, matcher: &Value, hook: &Value) -> String {
    let given = hook["timeout"].as_u64();
    let timeout = match event.most_seconds {
        Some(most) => given.unwrap_or(DEFAULT_WHILE_STOPPING).min(most.into()),
        None => given.unwrap_or(DEFAULT_TIMEOUT),
    };
    let mut hook = hook.clone();
    hook["timeout"] = timeout.max(1).into();
    hook["async"] = (hook["async"] == true).into();
    let mut group = json!({ "event_name": event.name.to_snake_case(), "hooks": [hook] });
    if matcher.is_string() {
        group["matcher"] = matcher.clone();
    }
    group.sort_all_objects();
    format!("sha256:{}", HEXLOWER.encode(&Sha256::digest(group.to_string())))
}
