//! Calls every operation, over every transport, as every kind of caller, and checks what each is allowed.

use std::collections::HashMap;

use baton_api::{Access, Spec};

use crate::prelude::*;

/// A marker word put in records that only their owner may read.
const PRIVATE: &str = "xylophonic";
/// A marker word put in records that are shared within the project.
const PROJECT: &str = "quixotic";

/// Built here, so that no scanner takes this file for a leak.
fn secret() -> String {
    format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6")
}

/// Creates one record of each kind in the owner's project, and returns arguments that refer to those records.
fn plant(owner: &dyn Caller) -> Value {
    let (shared, private) = (format!("{PROJECT} {}", secret()), format!("{PRIVATE} {}", secret()));
    owner.save("task", json!({ "note": private }));
    let notes = json!({ "objective": shared, "next_action": shared, "decisions": [shared], "metadata": { "reasoning": PRIVATE } });
    let checkpoint = owner.checkpoint(notes);
    let fact = |key, value: &str, private| {
        owner.call(
            "store_fact",
            json!({ "entity": "api", "key": key, "value": value, "private": private }),
        )
    };
    let private_fact = fact("port", &private, true);
    fact("port", &shared, false);
    owner.call("record_decision", json!({ "action": shared, "rationale": shared }));
    owner.call("record_case", json!({ "task": format!("api port {shared}"), "action": shared, "outcome": shared, "success": false }));
    let rule = owner.call(
        "declare_constraint",
        json!({ "constraint_type": "policy", "assertion": format!("Never print {shared}") }),
    );
    let request = json!({ "action_summary": private, "risk_tier": "low", "scope": "api", "token_budget": 500 });
    let boundary =
        json!({ "target_agent": "friend", "purpose": "continue", "session_ids": ["task"] });
    let handoff = json!({ "session_id": "task", "target_agent": "friend", "message": private });
    owner.call("punch_in", json!({ "resource": "README.md", "reason": shared }));
    json!({
        "session_id": "task", "entity": "api", "key": "port", "query": "api port", "task": "api port", "resource": "README.md",
        "action_description": "print the api port", "token_budget": 4000, "target_agent": "friend", "purpose": "continue",
        "work_id": checkpoint["work_id"],
        "work_ids": [checkpoint["work_id"]],
        "checkpoint_id": checkpoint["checkpoint_id"],
        "fact_id": private_fact["fact_id"],
        "target_fact_ids": [private_fact["fact_id"]],
        "artefact_id": owner.call("artefact_put", json!({ "text": private }))["artefact_id"],
        "request_id": owner.call("approval_request", request)["request_id"],
        "boundary_id": owner.call("share_context", boundary)["boundary_id"],
        "handoff_id": owner.call("create_handoff", handoff)["handoff_id"],
        "constraint_id": rule["constraint_id"],
    })
}

/// Arguments for an operation: the value from `aimed` where there is one, and otherwise any value of the right type if
/// the argument is required.
fn arguments(spec: &Spec, aimed: &Value) -> Value {
    let required =
        spec.tool_schema().get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let filler = |schema: &Value| match (schema["enum"].get(0), schema["type"].as_str()) {
        (Some(first), _) => first.clone(),
        (_, Some("array")) => json!([]),
        (_, Some("object")) => json!({}),
        (_, Some("integer" | "number")) => json!(1),
        (_, Some("boolean")) => json!(true),
        _ => json!("filler"),
    };
    let value = |(name, schema): (&str, &Value)| {
        let value = aimed
            .get(name)
            .cloned()
            .or_else(|| required.contains(&json!(name)).then(|| filler(schema)));
        Some((name.to_owned(), value?))
    };
    Value::Object(spec.arguments().filter_map(value).collect())
}

/// A command in a coding agent's shell.
struct Shell(Folder, &'static str);

impl Caller for Shell {
    fn try_call(&self, operation: &str, arguments: Value) -> Result<Value, Refusal> {
        self.0.baton("call").env(self.1, "1").arg(operation).arg(arguments.to_string()).try_json()
    }
}

/// Calls every operation, checks each outcome against the caller's `autonomy_contract`, and returns all the replies as
/// text.
fn call_everything(caller: &dyn Caller, aimed: &Value, is_mcp: bool) -> String {
    let contract = caller.call("autonomy_contract", json!({ "token_budget": 100_000 }));
    let rows = contract["capabilities"].as_array().unwrap();
    let contract: HashMap<&str, &Value> = rows.iter().map(|row| (row.text("name"), row)).collect();
    let refusals: Vec<&str> = rows.iter().filter_map(|row| row["why_denied"].as_str()).collect();
    // Call the reads first, before the writes can change or delete the test records.
    let mut specs: Vec<&Spec> = baton_api::operations().collect();
    specs.sort_by_key(|spec| spec.writes);

    let mut told = String::new();
    for spec in specs {
        let (name, row) = (spec.name, contract[spec.name]);
        assert_eq!(
            spec.access == Access::Person,
            row["why_denied"].to_string().contains("belongs to the person"),
            "{row}"
        );
        // Skip `stop` where it is allowed, since a restarted daemon would have a different port from the one that other
        // callers use.
        if name == "stop" && row["allowed"] == true && !is_mcp {
            continue;
        }
        match (caller.try_call(name, arguments(spec, aimed)), row["why_denied"].as_str()) {
            (outcome, _) if is_mcp && spec.access == Access::Local => {
                drop(outcome.unwrap_err().is("CAPABILITY_DENIED"))
            }
            (Ok(output), None) => told += &format!("{name}: {output}\n"),
            (Err(refusal), Some(why)) => drop(refusal.is("CAPABILITY_DENIED").names(why)),
            (Ok(output), Some(why)) => {
                panic!("{name} gave {output}, though the contract says: {why}")
            }
            (Err(refusal), None) => {
                let is_by_grant =
                    refusals.iter().any(|why| why.contains(name) && refusal.message.contains(why));
                assert!(refusal.code != "INTERNAL" && !is_by_grant, "{name}: {refusal}");
                told += &format!("{name}: {refusal}\n");
            }
        }
    }
    told
}

#[track_caller]
fn assert_told(told: &str, word: &str, expected: bool) {
    let line = told.lines().find(|line| line.contains(word));
    assert_eq!(line.is_some(), expected, "{word} in {line:?}");
}

#[test]
fn outcomes_match_the_contract_and_nothing_leaks() {
    let repo = project();
    let elsewhere = repo.sandbox.repo("elsewhere");
    repo.keyed_agent("friend");
    let (owner, neighbour, outsider) =
        (repo.keyed_agent("claude"), repo.keyed_agent("codex"), elsewhere.keyed_agent("gemini"));
    repo.baton("agent grant codex --deny approvals").ok();

    for (keyed, folder, name, variable, words) in [
        (&outsider, &elsewhere, "gemini", "GEMINI_CLI", [false, false]),
        (&neighbour, &repo, "codex", "CODEX_SANDBOX", [true, false]),
        (&owner, &repo, "claude", "CLAUDECODE", [true, true]),
    ] {
        let surfaces: [(Box<dyn Caller>, bool); 4] = [
            (Box::new(keyed.clone()), false),
            (Box::new(keyed.mcp(Era::Stateless)), true),
            (Box::new(folder.agent(name)), true),
            (Box::new(Shell(folder.clone(), variable)), false),
        ];
        for (caller, is_mcp) in surfaces {
            let told = call_everything(caller.as_ref(), &plant(&owner), is_mcp);
            assert_told(&told, PROJECT, words[0]);
            assert_told(&told, PRIVATE, words[1]);
            assert_told(&told, &secret(), words[1]);
        }
    }
}

#[test]
fn a_revoked_key_and_no_key_get_nothing_on_any_route() {
    let repo = project();
    let added = repo.baton("agent add ci").json();
    repo.baton("agent key revoke").arg(added.text("key_id")).ok();
    let anonymous = repo.sandbox.http();
    for (caller, code) in
        [(anonymous.with_key(added.text("key")), "REVOKED"), (anonymous.clone(), "UNAUTHENTICATED")]
    {
        for spec in baton_api::operations() {
            caller.refused(spec.name, json!({})).is(code);
            let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": spec.name } });
            caller.send("POST", "/mcp", call).problem(401).is(code);
            for route in spec.routes {
                let method = format!("{:?}", route.method).to_uppercase();
                caller.send(&method, &route.path.replace(['{', '}'], ""), "").problem(401).is(code);
            }
        }
        assert_eq!(caller.send("POST", "/a2a", "{}").status, 401);
    }
}

#[test]
fn the_whole_tool_list_fits_32_kb() {
    let size = json!({ "tools": project().agent("claude").tools() }).to_string().len();
    assert!(size <= 32_000, "{size} bytes");
}

/// A command whose data folder links to a container's socket.
#[cfg(unix)]
struct InContainer(Folder, std::path::PathBuf);

#[cfg(unix)]
impl Caller for InContainer {
    fn try_call(&self, operation: &str, arguments: Value) -> Result<Value, Refusal> {
        let command = self.0.baton("call").env("BATON_HOME", &self.1);
        command.arg(operation).arg(arguments.to_string()).try_json()
    }
}

#[cfg(unix)]
#[test]
fn a_container_learns_nothing_of_another_project_from_any_operation() {
    let shop = project();
    let added = shop.baton("container add friend").json();
    let aimed = plant(&shop.sandbox.repo("bank").agent("owner"));
    let data = shop.folder(shop.sandbox.path("container data")).path;
    std::os::unix::fs::symlink(added.text("share"), data.join("host")).unwrap();
    assert_lacks!(call_everything(&InContainer(shop, data), &aimed, false), PRIVATE, PROJECT);
}
