//! The core tool set, and the prompts.

use crate::prelude::*;

fn core(repo: &Folder, era: Era) -> Mcp {
    repo.baton("mcp --agent claude --tools core").mcp(era)
}

#[test]
fn the_core_set_is_small_and_leads_to_every_other_tool() {
    let repo = project();
    for era in Era::BOTH {
        let client = core(&repo, era);
        let listed = client.result("tools/list", json!({}));
        let (names, size) = (listed.column("tools", "name"), listed.to_string().len());
        assert!(names.len() <= 12 && size <= 6000, "{} tools in {size} bytes", names.len());

        let instructions = client.greeting.text("instructions");
        assert!(instructions.len() <= 2000);
        assert_has!(instructions, "more_tools");
        let others = client.call("more_tools", json!({}));
        for name in baton_api::operations().filter(|spec| spec.is_tool()).map(|spec| spec.name) {
            let is_listed = names.contains(&name);
            assert!(
                is_listed || others.column("tools", "name").contains(&name),
                "nothing leads to {name}"
            );
            assert!(is_listed || !instructions.contains(&format!("`{name}`")), "{name}");
        }
    }
    assert_eq!(repo.sandbox.running(), None);
}

#[test]
fn every_core_tool_has_an_example_that_works() {
    let repo = project();
    let (client, codex) = (core(&repo, Era::Stateless), repo.agent("codex"));
    codex.save("other", json!({}));
    let handoff = codex.call("create_handoff", json!({ "session_id": "other" }));
    client.checkpoint(json!({ "session_id": "login", "objective": "Add login" }));

    for tool in client.tools() {
        let (name, description) = (tool.text("name"), tool.text("description"));
        let (_, example) = description.split_once("Example: ").expect(name);
        let example = example.replace("ho_ID", handoff.text("handoff_id"));
        let example: Value = serde_json::from_str(&example).expect(name);
        for argument in example.as_object().unwrap().keys() {
            assert!(tool["inputSchema"]["properties"][argument].is_object(), "{name}: {argument}");
        }
        client.call(name, example);
    }
}

#[test]
fn a_hint_that_names_another_tool_can_be_followed() {
    let client = core(&project(), Era::Handshake);
    let request =
        json!({ "name": "approval_request", "arguments": { "action_summary": "Deploy" } });
    let asked = client.call("more_tools", request);
    assert_has!(asked, "approval_status");

    let described = client.call("more_tools", json!({ "name": "approval_status" }));
    assert_eq!(described["tools"][0]["arguments"]["required"], json!(["request_id"]));
    let arguments = json!({ "request_id": asked["request_id"] });
    for arguments in [arguments.to_string().into(), arguments] {
        let call = json!({ "name": "approval_status", "arguments": arguments });
        assert_eq!(client.call("more_tools", call)["status"], "pending");
    }
}

#[test]
fn tools_are_found_by_what_they_do() {
    let client = core(&project(), Era::Stateless);
    for (query, expected) in [
        ("park a large output", "artefact_put"),
        ("list artifacts", "artefact_list"),
        ("lease a file", "punch_in"),
        ("earlier attempts", "retrieve_cases"),
        ("zzz", "save_session"),
        ("", "save_session"),
    ] {
        let found = client.call("more_tools", json!({ "query": query }));
        assert!(found.column("tools", "name").contains(&expected), "{query}: {found}");
        assert!(found.to_string().len() < 10_000);
    }
}

#[test]
fn the_finder_adds_no_rights_and_names_what_is_wrong() {
    let repo = project();
    let client = core(&repo, Era::Stateless);
    client.save("task", json!({}));
    repo.baton("agent grant claude --deny leases").ok();
    for (input, code, word) in [
        (json!({ "name": "list_punchcards", "arguments": {} }), "CAPABILITY_DENIED", "leases"),
        (json!({ "name": "review_list", "arguments": {} }), "CAPABILITY_DENIED", "person"),
        (json!({ "name": "stop", "arguments": {} }), "CAPABILITY_DENIED", "not a tool"),
        (json!({ "name": "erase" }), "CAPABILITY_DENIED", "not a tool"),
        (json!({ "name": "get_sesion" }), "NOT_FOUND", "get_session"),
        (json!({ "name": "get_session", "arguments": {} }), "INVALID_ARGUMENT", "session_id"),
        (json!({ "name": "get_session", "session_id": "s" }), "INVALID_ARGUMENT", "inside"),
        (json!({ "arguments": {} }), "INVALID_ARGUMENT", "`name`"),
    ] {
        client.refused("more_tools", input).is(code).names(word);
    }
}

#[test]
fn prompts_are_served_in_both_eras_on_both_transports() {
    let repo = project();
    let http = repo.keyed_agent("ci");
    for client in Era::BOTH.into_iter().flat_map(|era| [core(&repo, era), http.mcp(era)]) {
        assert!(client.greeting["capabilities"]["prompts"].is_object());
        let listed = client.result("prompts/list", json!({}));
        assert_eq!(listed.column("prompts", "name"), ["resume", "checkpoint", "handoff"]);

        let tools = ["`resume`", "`session_checkpoint`", "`create_handoff`"];
        for (prompt, tool) in listed.list("prompts").iter().zip(tools) {
            let text = |arguments| {
                let params = json!({ "name": prompt["name"], "arguments": arguments });
                client.result("prompts/get", params)["messages"][0]["content"]["text"].take()
            };
            assert_has!(text(json!({})), tool);
            assert_has!(text(json!({ prompt["arguments"][0].text("name"): "zebra" })), "zebra");
        }
    }
    let client = core(&repo, Era::Stateless);
    for params in [json!({ "name": "nap" }), json!({ "name": "resume", "arguments": { "a": "" } })]
    {
        assert_eq!(client.request("prompts/get", params)["error"]["code"], -32602);
    }
}
