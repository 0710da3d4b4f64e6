//! The A2A agent card, which describes this server. It is served without authentication, so it holds nothing from the
//! store.

use serde_json::{Value, json};

pub fn card(port: u16) -> Value {
    json!({
        "name": "Baton",
        "description": "Keeps checkpoints of work, so that another session can carry on. A work item (wk_…) is a \
            context, and each checkpoint (cp_…) is a completed task with its lineage in the metadata. To use a skill, \
            call SendMessage with one of its examples as a data part. `baton agent add NAME` makes a bearer key.",
        "version": baton_api::VERSION,
        "supportedInterfaces": [{
            "url": format!("http://127.0.0.1:{port}{}", super::PATH),
            "protocolBinding": "JSONRPC",
            "protocolVersion": super::VERSION,
        }],
        "capabilities": { "streaming": false, "pushNotifications": false },
        "securitySchemes": { "bearer": { "httpAuthSecurityScheme": { "scheme": "Bearer" } } },
        "securityRequirements": [{ "schemes": { "bearer": { "list": [] } } }],
        "defaultInputModes": ["application/json"],
        "defaultOutputModes": ["application/json", "text/markdown"],
        "skills": skills(),
    })
}

fn skills() -> [Value; 5] {
    [
        skill(
            "create_record",
            "Write a checkpoint",
            "Returns a task whose id is the checkpoint's and whose contextId is the work's. Without parentRecordId or \
             supersedesRecordId it opens new work. To settle a fork, give supersedesRecordId a list of all heads.",
            &[
                json!({ "objective": "Add login", "summary": "Just begun", "pendingWork": ["Draw the form"] }),
                json!({
                    "parentRecordId": "wk_…",
                    "supersedesRecordId": "cp_…",
                    "criteria": {
                        "completedWork": [{ "text": "Drew the form", "evidence": ["file:login.html"] }],
                        "pendingWork": ["Test expiry"],
                        "decisions": [{ "decision": "Use cookies", "rationale": "Simpler", "decidedBy": "the owner" }],
                    },
                }),
            ],
        ),
        skill(
            "get_heads",
            "Read the heads",
            "The checkpoints that nothing supersedes, in full. More than one in a work item is a fork. ListTasks with \
             contextId and superseded: false gives the same as tasks.",
            &[json!({ "parentRecordId": "wk_…" })],
        ),
        skill(
            "resume",
            "Get a brief",
            "A brief of the work within a token budget, checked against the repository.",
            &[json!({ "parentRecordId": "wk_…", "tokenBudget": 800 })],
        ),
        skill(
            "get_work",
            "Read a history",
            "A work item's checkpoints in full, newest first.",
            &[json!({ "parentRecordId": "wk_…", "limit": 10 })],
        ),
        skill(
            "list_work",
            "Find work",
            "Work items by status, agent, forked, query, minAgeSeconds and maxAgeSeconds.",
            &[json!({ "status": "awaiting_approval", "allWorkspaces": true })],
        ),
    ]
}

fn skill(id: &str, name: &str, description: &str, examples: &[Value]) -> Value {
    let examples = examples.iter().cloned().map(|mut data| {
        data["operation"] = id.into();
        data.to_string()
    });
    json!({
        "id": id,
        "name": name,
        "description": description,
        "tags": ["work", "checkpoint"],
        "examples": examples.collect::<Value>(),
    })
}
