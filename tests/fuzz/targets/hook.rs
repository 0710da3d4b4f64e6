//! What a client sends a hook, as far as the verdict on its tool call.
#![no_main]

use baton_clients::Adapter;
use baton_clients::hook::{Invocation, Reply};
use baton_clients::process::Launch;
use baton_fuzz::{context, json, judge, seeds};
use baton_guard::{Action, Knowledge};
use serde_json::{Map, Value, json};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    json::mutate(data, size, room, seed)
});

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let Ok(fields) = serde_json::from_slice::<Map<String, Value>>(data) else { return };
    let claude = Adapter::named("claude").unwrap();
    let mut invocation = Invocation::read(claude, fields, &Launch::default()).unwrap();
    let Some(tool) = invocation.payload.tool.take() else { return };
    let parameters = tool.parameters.into();
    let action = Action::from_tool(&tool.name, &parameters, Knowledge::builtin(), &context());
    judge(&action);
    invocation.reply(Reply::Deny, action.text());
});

fn plant() {
    let patch =
        "*** Begin Patch\n*** Update File: src/a.rs\n*** Move to: b.rs\n@@\n-a\n+b\n*** End Patch";
    let tools = [
        ("Edit", json!({ "file_path": "/shop/src/a.rs", "old_string": "a", "new_string": "b" })),
        ("apply_patch", json!(patch)),
        ("shell", json!({ "command": ["bash", "-lc", "rm -r build"], "workdir": "../docs" })),
        ("mcp__postgres__query", json!({ "sql": "DELETE FROM orders WHERE id = 1" })),
        ("MCP:delete_branch", json!(r#"{"owner": "shop", "branch": "main"}"#)),
        ("WebFetch", json!({ "url": "https://example.invalid/a?b=c" })),
    ];
    let commands =
        seeds::pairs().step_by(10).map(|pair| ("Bash", json!({ "command": pair.action })));
    seeds::plant(tools.into_iter().chain(commands).map(|(name, input)| {
        let payload = json!({
            "hook_event_name": "PreToolUse",
            "session_id": "c1",
            "cwd": "/shop/src",
            "workspace_roots": ["/shop"],
            "loop_count": 0,
            "tool_name": name,
            "tool_input": input,
        });
        payload.to_string()
    }));
}
