//! Rules, approvals and context events, as agents and the person meet them.

use crate::prelude::*;

const PUSH: &str = "git push --force origin main";

fn proposal() -> Value {
    json!({ "event": "action_proposed", "tool_name": "Bash", "tool_parameters": { "command": PUSH } })
}

#[test]
fn the_person_sets_a_rule_and_lets_one_action_through() {
    let shop = project();
    let rule = shop.baton("constraint add").arg("Never force-push to main").json();
    let id = rule.text("constraint_id");
    assert_has!(shop.baton("constraint list").ok(), id);
    assert_eq!(shop.baton("constraint check").arg(PUSH).output().status.code(), Some(1));

    let claude = shop.agent("claude");
    claude
        .refused("set_constraint_status", json!({ "constraint_id": id, "status": "suspended" }))
        .is("CAPABILITY_DENIED");
    let blocked = claude.call("publish_context_event", proposal());
    assert_eq!(
        (blocked.text("verdict"), blocked.column("interventions", "slot")),
        ("block", vec!["warning", "approval"])
    );

    let request = claude.call(
        "approval_request",
        json!({ "action_summary": "Drop a commit", "payload": { "command": PUSH } }),
    );
    assert_has!(shop.baton("review list").ok(), PUSH);
    shop.baton("review resolve --approve").arg(request.text("review_id")).ok();
    let verdicts =
        [(); 2].map(|()| claude.call("publish_context_event", proposal())["verdict"].take());
    assert_eq!(verdicts, ["pass", "block"]);

    shop.baton("constraint suspend").arg(id).ok();
    assert_has!(shop.baton("constraint check").arg(PUSH).ok(), "pass");
}

#[test]
fn an_action_is_enriched_over_rest() {
    let input = json!({ "tool_name": "Bash", "tool_parameters": { "command": "rm -rf build" }, "tenant_id": "local" });
    let enriched = project().keyed_agent("ci").send("POST", "/v1/actions/enrich", input).json();
    assert_eq!(enriched["proposal"].column("consequences", "consequence_type"), ["delete"]);
}

#[test]
fn a_key_for_one_project_cannot_bind_the_others() {
    let ci = project().keyed_agent("ci");
    let rule =
        json!({ "constraint_type": "policy", "assertion": "Never push", "severity": "critical" });
    ci.refused("declare_constraint", rule.with(json!({ "workspace": "global" })))
        .is("CAPABILITY_DENIED");
    assert_eq!(ci.call("declare_constraint", rule)["global"], false);
}
