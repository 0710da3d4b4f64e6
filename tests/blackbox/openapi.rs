//! The OpenAPI document, against the routes that it describes.

use std::collections::HashSet;

use crate::prelude::*;

#[test]
fn every_route_is_described_and_every_description_is_a_route() {
    let repo = project();
    let ci = repo.keyed_agent("ci");
    repo.sandbox.http().get("/openapi.json").problem(401);
    let document = ci.get("/openapi.json").json();
    assert_eq!(document["openapi"], "3.1.0");
    assert_eq!(document["components"]["securitySchemes"]["key"]["scheme"], "bearer");

    let mut ids = HashSet::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            assert!(ids.insert(operation.text("operationId")), "{method} {path}");
            let parameters = operation.list("parameters").iter();
            let in_path = parameters.filter(|parameter| parameter["in"] == "path").count();
            assert_eq!(in_path, path.matches('{').count(), "{method} {path}");

            let answer = ci.send(&method.to_uppercase(), &path.replace(['{', '}'], ""), "");
            assert!(answer.status != 405 && answer.status < 500, "{method} {path}: {answer:?}");
            assert_lacks!(answer.body, "There is no route");
        }
    }
    assert_eq!(ids.len(), baton_api::operations().map(|spec| 1 + spec.routes.len()).sum::<usize>());

    let text = document.to_string();
    for reference in text.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()) {
        assert!(document.pointer(reference).is_some(), "nothing is at {reference}");
    }
}

#[test]
fn a_wrong_method_is_a_problem_that_names_the_right_ones() {
    let ci = project().keyed_agent("ci");
    for (method, path, allowed) in [
        ("GET", "/v1/resume", "POST"),
        ("DELETE", "/v1/facts", "PUT"),
        ("GET", "/mcp", "POST"),
        ("GET", "/a2a", "POST"),
        ("DELETE", "/.well-known/agent-card.json", "GET"),
    ] {
        let answer = ci.send(method, path, "");
        answer.problem(405).is("INVALID_ARGUMENT").names(method);
        assert_has!(answer.header("allow").unwrap(), allowed);
    }
}

/// The smallest value that a schema accepts.
fn least(schema: &Value) -> Value {
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("string") => json!("a"),
        Some("integer") => json!(500),
        Some("array") => json!([]),
        _ => json!({}),
    }
}

#[test]
fn what_the_document_rules_out_is_refused() {
    let ci = project().keyed_agent("ci");
    let document = ci.get("/openapi.json").json();
    let mut bounded = HashSet::new();
    for spec in baton_api::operations().filter(|spec| spec.access.is_for_agents()) {
        let operation = &document["paths"][format!("/v1/{}", spec.name)]["post"];
        let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
        let properties = schema["properties"].as_object().unwrap();
        let required = schema.list("required").iter().map(|name| name.as_str().unwrap());
        let sound: Value = required.map(|name| (name, least(&properties[name]))).collect();
        for (name, property) in properties {
            let bounds = [("minimum", json!(0)), ("maximum", json!(2)), ("minLength", json!(""))];
            for (_, past) in bounds.iter().filter(|(keyword, _)| property[keyword] == 1) {
                let answer = ci.try_call(spec.name, sound.with(json!({ name: past })));
                assert!(answer.is_err(), "{} took {past} as `{name}`", spec.name);
                bounded.insert(name.as_str());
            }
        }
    }
    assert!(bounded.is_superset(&["limit", "ttl_seconds", "confidence", "entity"].into()));
}

#[test]
fn where_any_json_is_taken_the_document_names_no_type() {
    let ci = project().keyed_agent("ci");
    ci.save("task", json!([null]));
    let document = ci.get("/openapi.json").json();
    let body = &document["paths"]["/v1/save_session"]["post"]["requestBody"]["content"];
    let state = &body["application/json"]["schema"]["properties"]["state"];
    assert!(state.is_object(), "{body}");
    assert_lacks!(state, "\"type\"");
}

#[test]
fn one_piece_of_evidence_needs_no_list_and_the_document_says_so() {
    let ci = project().keyed_agent("ci");
    let claim = json!({ "text": "Form", "evidence": "file:form.html" });
    let saved = ci.checkpoint(json!({ "objective": "Add login", "completed_work": [claim] }));
    assert_eq!(saved.column("evidence", "evidence"), ["file:form.html"]);
    let document = ci.get("/openapi.json").json();
    let body = &document["paths"]["/v1/session_checkpoint"]["post"]["requestBody"]["content"];
    let claims = &body["application/json"]["schema"]["properties"]["completed_work"]["items"];
    assert_eq!(claims["anyOf"][1]["properties"]["evidence"]["type"], json!(["array", "string"]));
}
