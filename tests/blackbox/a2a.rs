//! The A2A protocol, tested with raw HTTP requests. `tests/clients` tests it with the official client.

use crate::prelude::*;

fn peer(repo: &Folder, name: &str) -> Http {
    repo.keyed_agent(name).with_header("A2A-Version", "1.0")
}

fn rpc(peer: &Http, method: &str, params: Value) -> Value {
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    peer.send("POST", "/a2a", call).json()
}

fn send(peer: &Http, id: &str, data: Value) -> Value {
    let message = json!({ "messageId": id, "role": "ROLE_USER", "parts": [{ "data": data }] });
    rpc(peer, "SendMessage", json!({ "message": message }))
}

fn create(peer: &Http, id: &str, fields: Value) -> Value {
    let reply = send(peer, id, json!({ "action": "create_record" }).with(fields));
    assert!(reply["error"].is_null(), "{reply}");
    reply["result"]["task"].clone()
}

#[test]
fn the_card_needs_no_key_and_its_examples_work() {
    let repo = project();
    let (ci, anonymous) = (peer(&repo, "ci"), repo.sandbox.http());
    let path = "/.well-known/agent-card.json";
    anonymous.send("POST", "/a2a", "{}").problem(401);
    anonymous.with_header("origin", "http://example.invalid").get(path).problem(403);

    let root = create(&ci, "root", json!({}));
    for skill in anonymous.get(path).json().list("skills") {
        for example in skill.list("examples").iter().filter_map(Value::as_str) {
            let data =
                example.replace("wk_…", root.text("contextId")).replace("cp_…", root.text("id"));
            let reply = send(&ci, example, serde_json::from_str(&data).unwrap());
            assert!(reply["result"].is_object(), "{example}: {reply}");
        }
    }
}

#[test]
fn a_fork_is_written_once_listed_in_pages_and_settled() {
    let ci = peer(&project(), "ci");
    let root = create(&ci, "1", json!({ "objective": "Add login", "tokenBudget": 800.0 }));
    let link = json!({ "parentRecordId": root["contextId"], "supersedesRecordId": root["id"] });
    let left =
        create(&ci, "2", link.with(json!({ "criteria": link, "metadata": { "run_id": 1 } })));
    assert_eq!(create(&ci, "2", link.clone())["id"], left["id"]);
    assert_eq!(left["artifacts"][0]["parts"][0]["data"]["metadata"], json!({ "run_id": 1 }));
    let right = create(&ci, "3", link);
    assert_eq!(right["metadata"]["otherHeads"], json!([left["id"]]));
    assert_ne!(create(&ci, "4", json!({}))["contextId"], root["contextId"]);

    let list = |filters: Value| {
        rpc(&ci, "ListTasks", filters.with(json!({ "contextId": root["contextId"] })))["result"]
            .take()
    };
    let heads = [right.text("id"), left.text("id")];
    let page = list(json!({ "pageSize": 2.0 }));
    assert_eq!((page.column("tasks", "id"), page.number("totalSize")), (heads.to_vec(), 3));
    let last = list(json!({ "pageToken": page["nextPageToken"] }));
    assert_eq!(
        (last.column("tasks", "id"), last.text("nextPageToken")),
        (vec![root.text("id")], "")
    );
    assert_eq!(list(json!({ "superseded": true }))["tasks"], last["tasks"]);
    assert_eq!(list(json!({ "filter": "superseded = false" })).column("tasks", "id"), heads);
    assert_eq!(list(json!({ "status": "TASK_STATE_WORKING" }))["totalSize"], 0);
    assert_eq!(list(json!({ "statusTimestampAfter": "2999-01-01T00:00:00Z" }))["totalSize"], 0);

    let merge = create(&ci, "5", json!({ "supersedes_record_id": heads }));
    assert_eq!(list(json!({ "superseded": false })).column("tasks", "id"), [merge.text("id")]);
}

#[test]
fn only_a_key_that_asked_for_the_heads_settles_a_fork_without_naming_them() {
    let ci = peer(&project(), "ci");
    let root = create(&ci, "1", json!({}));
    for id in ["2", "3"] {
        create(&ci, id, json!({ "supersedesRecordId": root["id"] }));
    }
    let work = json!({ "contextId": root["contextId"] });
    rpc(&ci, "ListTasks", work.clone());
    assert_eq!(create(&ci, "4", work.clone())["metadata"].list("otherHeads").len(), 1);
    send(&ci, "5", work.with(json!({ "operation": "get_heads" })));
    assert_eq!(create(&ci, "6", work)["metadata"].list("supersedes").len(), 2);
}

#[test]
fn a_hidden_task_looks_like_one_that_never_was() {
    let repo = project();
    let task = create(&peer(&repo, "ci"), "1", json!({ "objective": "Add login" }));
    let other = peer(&repo, "other");
    let absent = rpc(&other, "GetTask", json!({ "id": "cp_nothing" }));
    assert_eq!(absent["error"]["code"], -32001);
    for method in ["GetTask", "CancelTask"] {
        assert_eq!(rpc(&other, method, json!({ "id": task["id"] })), absent);
    }
    for skill in ["create_record", "get_heads", "get_work", "resume"] {
        let data = json!({ "skill": skill, "parentRecordId": task["contextId"] });
        assert_eq!(send(&other, skill, data), absent);
    }
    assert_eq!(rpc(&other, "ListTasks", json!({}))["result"]["totalSize"], 0);
}

#[test]
fn each_fault_has_its_code() {
    let ci = peer(&project(), "ci");
    let task = create(&ci, "1", json!({}));
    let text = json!({ "messageId": "2", "role": "ROLE_USER", "parts": [{ "text": "Hello" }] });
    let to_task = text.with(json!({ "taskId": task["id"] }));
    for (reply, code) in [
        (ci.send("POST", "/a2a", "{").json(), -32700),
        (ci.send("POST", "/a2a", "[]").json(), -32600),
        (rpc(&ci, "message/send", json!({})), -32601),
        (rpc(&ci, "GetTask", json!({})), -32602),
        (rpc(&ci, "ListTasks", json!({ "pageSize": 101 })), -32602),
        (rpc(&ci, "ListTasks", json!({ "pageToken": "x" })), -32602),
        (send(&ci, "3", json!({ "operation": "create_record", "objectve": "x" })), -32602),
        (send(&ci, "4", json!({ "operation": "add_agent" })), -32602),
        (rpc(&ci, "CancelTask", json!({ "id": task["id"] })), -32002),
        (rpc(&ci, "GetTaskPushNotificationConfig", json!({})), -32003),
        (rpc(&ci, "SubscribeToTask", json!({})), -32004),
        (rpc(&ci, "SendMessage", json!({ "message": to_task })), -32004),
        (rpc(&ci, "SendMessage", json!({ "message": text })), -32005),
        (rpc(&ci.with_header("A2A-Version", "0.3"), "ListTasks", json!({})), -32009),
    ] {
        assert_eq!(reply["error"]["code"], code, "{reply}");
    }
}

#[test]
fn a_number_in_a_free_form_field_comes_back_as_it_was_sent() {
    let ci = peer(&project(), "ci");
    let task = create(&ci, "1", json!({ "testStatus": 1e30, "tokenBudget": 800.0 }));
    assert_eq!(task["artifacts"][0]["parts"][0]["data"]["testStatus"].as_f64(), Some(1e30));
}
