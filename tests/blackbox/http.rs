//! Other users can reach a loopback port, so every route requires a key and checks the Host and Origin headers.

use crate::prelude::*;

const ROUTES: [(&str, &str); 5] = [
    ("POST", "/mcp"),
    ("POST", "/v1/resume"),
    ("GET", "/v1/sessions"),
    ("GET", "/v1/work"),
    ("PUT", "/v1/sessions/task/state"),
];

#[track_caller]
fn assert_all_refused(http: &Http, status: u16, code: &str) {
    for (method, path) in ROUTES {
        http.send(method, path, if method == "GET" { "" } else { "{}" }).problem(status).is(code);
    }
}

#[test]
fn nobody_is_anonymous() {
    let http = sandbox().http();
    assert_all_refused(&http, 401, "UNAUTHENTICATED");
    assert_all_refused(&http.with_key("made-up"), 401, "UNAUTHENTICATED");
}

#[test]
fn a_foreign_origin_or_host_is_refused_even_with_a_key() {
    let ci = project().keyed_agent("ci");
    for (header, value) in [
        ("origin", "https://example.invalid"),
        ("origin", "http://127.0.0.1.example.invalid"),
        ("origin", "null"),
        ("host", "example.invalid"),
    ] {
        assert_all_refused(&ci.with_header(header, value), 403, "CAPABILITY_DENIED");
    }
    assert_eq!(ci.with_header("origin", &ci.url).get("/v1/sessions").json()["sessions"], json!([]));
}

#[test]
fn sessions_have_routes_of_their_own() {
    let ci = project().keyed_agent("ci");
    let ids = |query: &str| {
        ci.get(&format!("/v1/sessions{query}")).json().column("sessions", "session_id").join(",")
    };

    ci.send("PUT", "/v1/sessions/a%2Fb%20%E7%94%A8/state", json!({ "n": 1 })).json();
    assert_eq!(ci.get("/v1/sessions/a%2Fb%20%E7%94%A8/state").json()["state"], json!({ "n": 1 }));
    assert_eq!(ids(""), "a/b 用");

    ci.send("POST", "/v1/sessions/a%2Fb%20%E7%94%A8/archive", "").json();
    assert_eq!((ids(""), ids("?include_archived=true")), ("".into(), "a/b 用".into()));

    ci.send("DELETE", "/v1/sessions/a%2Fb%20%E7%94%A8", "").json();
    ci.get("/v1/sessions/a%2Fb%20%E7%94%A8/state").problem(404).is("NOT_FOUND");
}

#[test]
fn bad_requests_are_problems_with_a_code() {
    let ci = project().keyed_agent("ci");
    ci.send("POST", "/v1/save_session", "{ not JSON").problem(400).is("INVALID_ARGUMENT");
    ci.send("POST", "/v1/save_sesion", "{}").problem(404).is("NOT_FOUND").names("save_sesion");
    ci.get("/v1/sessions?include_archive=true").problem(400).names("include_archived");
    ci.get("/v1/sessions?limit=many").problem(400).names("limit");
    ci.get("/v1/sessions?limit=null").json();
    ci.get("/v1/sessions?includeArchived=true").json();
    ci.get("/nothing/here").problem(404).is("NOT_FOUND");
}

#[test]
fn a_write_sent_twice_under_one_id_is_applied_once() {
    let repo = project();
    let ci = repo.keyed_agent("ci");
    let send =
        |id| ci.with_header("idempotency-key", id).checkpoint(json!({ "objective": "Add login" }));
    let first = send("one");
    let entries = repo.sandbox.entries();

    assert_eq!(send("one"), first);
    assert_eq!(repo.sandbox.entries(), entries);
    assert_ne!(send("two")["checkpoint_id"], first["checkpoint_id"]);
}

#[test]
fn another_write_under_a_used_id_is_not_lost() {
    let ci = project().keyed_agent("ci").with_header("idempotency-key", "one");
    ci.save("first", json!({ "n": 1 }));
    ci.save("second", json!({ "n": 2 }));
    assert_eq!(ci.state("second"), json!({ "n": 2 }));
}

#[test]
fn a_client_that_sends_too_much_before_reading_is_told_the_limit() {
    let ci = project().keyed_agent("ci");
    for path in ["/v1/save_session", "/mcp"] {
        ci.send("POST", path, " ".repeat(40 << 20)).problem(413).is("TOO_LARGE").names("24 MiB");
    }
}

#[test]
fn cases_and_handoffs_have_routes_of_their_own() {
    let ci = project().keyed_agent("ci");
    let case = json!({ "task": "Rotate the certificate", "action": "Renewed it", "outcome": "Served", "success": true, "reward": 1 });
    let recorded = ci.send("POST", "/v1/cases", case).json();
    let found = ci.send("POST", "/v1/cases/retrieve", json!({ "task": "certificate" })).json();
    assert_eq!(found.column("cases", "case_id"), [recorded["case"].text("case_id")]);

    ci.save("build", json!(1));
    let made = ci.send("POST", "/v1/workbench/handoff-v2", json!({ "session_id": "build" })).json();
    assert_has!(ci.call("list_handoffs", json!({})), made.text("handoff_id"));
}

#[test]
fn a_contract_that_is_cut_to_a_budget_keeps_its_counts() {
    let ci = project().keyed_agent("ci");
    let summary =
        |budget| ci.call("autonomy_contract", json!({ "token_budget": budget }))["summary"].take();
    let (short, whole) = (summary(200), summary(100_000));
    assert_eq!(
        [&short["truncated_by_token_budget"], &whole["truncated_by_token_budget"]],
        [true, false]
    );
    assert!(short.number("returned") < whole.number("returned"));
    assert_eq!([&short["allowed"], &short["denied"]], [&whole["allowed"], &whole["denied"]]);
}
