//! A client that starts `baton mcp` in the home folder, and names its projects as MCP roots.

use crate::prelude::*;

fn url(folder: &Folder) -> String {
    let path = folder.path.to_str().unwrap().replace('\\', "/").replace(' ', "%20");
    format!("file:///{}", path.trim_start_matches('/'))
}

fn editor(sandbox: &Sandbox, roots: &[String]) -> Mcp {
    let editor = sandbox.baton("mcp --agent vscode").mcp_offering_roots();
    give(&editor, roots);
    editor
}

fn give(editor: &Mcp, roots: &[String]) {
    let roots = Vec::from_iter(roots.iter().map(|uri| json!({ "uri": uri })));
    editor.answer("roots/list", json!({ "result": { "roots": roots } }));
}

fn fact(value: &str) -> Value {
    json!({ "entity": "api", "key": value, "value": value })
}

fn facts(folder: &Folder) -> Value {
    folder.agent("vscode").call("query_facts", json!({}))
}

#[test]
fn writes_land_in_the_first_project_that_the_client_has_open_now() {
    let shop = project();
    let (sandbox, blog) = (&shop.sandbox, shop.sandbox.repo("my blog"));
    let not_projects = ["https://example.invalid/shop".to_owned(), url(&sandbox.home())];
    let editor = editor(sandbox, &[&not_projects[..], &[url(&blog), url(&shop)]].concat());
    editor.call("store_fact", fact("earlier"));

    editor.send_line(r#"{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}"#);
    // Cursor gives paths where the protocol asks for URLs.
    give(&editor, &[shop.path.display().to_string()]);
    editor.call("store_fact", fact("later"));

    assert_has!(facts(&blog), "earlier");
    assert_lacks!(facts(&blog), "later");
    assert_has!(facts(&shop), "later");
    assert_lacks!(facts(&shop), "earlier");
}

#[test]
fn the_client_can_resume_another_agents_work_in_its_root() {
    let shop = project();
    shop.agent("claude").checkpoint(json!({ "objective": "Restyle the cart" }));
    assert_has!(editor(&shop.sandbox, &[url(&shop)]).resume(1000), "Restyle the cart");
}

#[test]
fn among_several_roots_a_call_belongs_to_its_conversations_project() {
    let shop = project();
    let blog = shop.sandbox.repo("blog");
    let editor = editor(&shop.sandbox, &[url(&shop), url(&blog)]);
    let call = json!({
        "session_id": "c1", "cwd": blog.path, "hook_event_name": "PreToolUse",
        "tool_name": "mcp_baton_store_fact", "tool_input": fact("second-root"),
    });
    assert_lacks!(facts(&blog), "second-root");
    blog.baton("hook vscode pre-tool --timeout 100000").stdin(call.to_string()).ok();

    editor.call("store_fact", fact("second-root"));

    assert_has!(facts(&blog), "second-root");
    assert_lacks!(facts(&shop), "second-root");
}

#[test]
fn a_client_that_refuses_to_list_its_roots_is_still_served() {
    let shop = project();
    let editor = shop.sandbox.baton("mcp --agent cursor").mcp_offering_roots();
    editor.answer("roots/list", json!({ "error": { "code": -32601, "message": "Unknown" } }));
    assert_has!(editor.call("store_fact", fact("anywhere")), "saved as global");
}
