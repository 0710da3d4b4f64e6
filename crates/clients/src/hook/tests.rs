use serde_json::{Value, json};

use super::*;

fn read(configured: Dialect, payload: Value) -> Payload {
    Payload::read(configured, serde_json::from_value(payload).unwrap())
}

#[test]
fn only_a_turn_that_ended_by_itself_may_continue() {
    for (payload, expected) in [
        (json!({ "stop_hook_active": false }), true),
        (json!({ "status": "completed", "loop_count": 0 }), true),
        (json!({ "stop_hook_active": true }), false),
        (json!({ "status": "completed", "loop_count": 1 }), false),
        (json!({ "status": "aborted", "loop_count": 0 }), false),
        (json!({ "hook_event_name": "StopFailure" }), false),
        (json!({ "hook_event_name": "sessionEnd" }), false),
    ] {
        assert_eq!(read(Dialect::Claude, payload.clone()).may_continue, expected, "{payload}");
    }
}

#[test]
fn cursors_events_for_one_call_give_one_tool() {
    let tool = |payload| read(Dialect::Cursor, payload).tool.unwrap();
    assert_eq!(
        tool(json!({ "command": "ls" })),
        tool(json!({ "tool_name": "Shell", "tool_input": { "command": "ls" } }))
    );
    assert_eq!(
        tool(json!({ "tool_name": "query", "tool_input": r#"{"sql":"x"}"#, "command": "npx db" })),
        tool(json!({ "tool_name": "MCP:query", "tool_input": { "sql": "x" } }))
    );
}

#[test]
fn long_text_is_cut_between_characters_and_says_so() {
    let reply = Reply::Context.render(Dialect::Cursor, &"é語".repeat(5000));
    let text = reply["additional_context"].as_str().unwrap();
    assert!(text.len() < 10_000 && text.ends_with("for the rest.]"));
}

#[test]
fn the_plugin_holds_its_command_as_data() {
    let plugin = opencode_plugin(&[r#"C:\a "b"\baton"#.to_owned(), "hook".to_owned()]);
    assert!(plugin.contains(r#"= ["C:\\a \"b\"\\baton","hook"];"#), "{plugin}");
}
