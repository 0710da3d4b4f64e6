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

fn verdict(caller: &impl Caller, command: &str) -> String {
    let checked = caller.call("check_constraints", json!({ "action_description": command }));
    checked.text("verdict").to_owned()
}

#[test]
fn a_rule_is_understood_only_with_an_example_and_can_be_taught_one() {
    let shop = project();
    let example = &shop.baton("constraint add").arg("Never run `git push`").json()["example"];
    assert_eq!(["stops", "allows"].map(|it| verdict(&shop, example.text(it))), ["block", "pass"]);

    let add = || shop.baton("constraint add").arg("Do not upset the widgets");
    assert_has!(add().ok(), "not understood", "--stops COMMAND");
    let claude = shop.agent("claude");
    assert_has!(
        claude.call("publish_context_event", json!({ "event": "work_opened" })).to_string(),
        "not checked"
    );
    let brief = shop.baton("resume").ok();
    assert_has!(brief, "cannot check", "upset the widgets");
    assert!(!brief.contains("git push"), "{brief}");

    add().arg("--stops").arg("wctl purge").ok();
    let taught = add().arg("--allows").arg("wctl purge --cache").ok();
    assert_has!(taught, "it stops `wctl purge` and lets `wctl purge --cache` pass.");
    shop.sandbox.stop();
    assert_eq!(
        ["rtk wctl purge -y", "wctl purge --cache"].map(|it| verdict(&shop, it)),
        ["block", "pass"]
    );
    add().arg("--stops=a").arg("--allows=a").refused().is("INVALID_ARGUMENT");
}

#[test]
fn an_agent_cannot_teach_an_exception_to_a_rule_that_the_person_set() {
    let shop = project();
    let claude = shop.agent("claude");
    let rule = json!({ "assertion": "Never force-push", "severity": "critical" });
    let excepting = rule.with(json!({ "allows": [PUSH] }));
    let id = claude.call("declare_constraint", rule)["constraint_id"].take();
    shop.baton("constraint resume").arg(id.as_str().unwrap()).ok();
    claude.refused("declare_constraint", excepting.clone()).is("CAPABILITY_DENIED");

    let blog = shop.sandbox.repo("blog");
    blog.agent("claude").call("declare_constraint", excepting);
    assert_eq!(verdict(&blog, PUSH), "pass");
    blog.baton("constraint add").arg("Never force-push").ok();
    assert_eq!(verdict(&blog, PUSH), "block");
}

#[test]
fn the_list_shows_how_often_a_rule_fired_and_on_what() {
    let shop = project();
    shop.baton("constraint add").arg("Never force-push").ok();
    let claude = shop.agent("claude");
    claude.call("publish_context_event", proposal());
    claude.call("enrich_action", json!({ "action_description": PUSH }));
    verdict(&claude, "git status");
    verdict(&claude, "git push -f https://sam:hunter2pass@example.com/shop");

    shop.sandbox.stop();
    let list = shop.baton("constraint list").ok();
    assert_has!(list, "FIRED", "git push -f");
    assert!(!list.contains("hunter2pass"), "{list}");
    verdict(&shop, "git push -f https://example.com/shop");
    let fired = |caller: &dyn Fn() -> Value| caller()["constraints"][0]["fired"].take();
    assert_eq!(fired(&|| shop.call("get_constraints", json!({})))["count"], 3);
    assert!(
        fired(&|| shop.agent("codex").call("get_constraints", json!({})))["last_action"].is_null()
    );

    let id = shop.baton("constraint list").json()["constraints"][0]["constraint_id"].take();
    shop.baton("erase --yes").arg(id.as_str().unwrap()).ok();
    assert!(
        shop.sandbox
            .home()
            .folder(shop.sandbox.data())
            .files_holding("example.com/shop")
            .is_empty()
    );
}

#[test]
fn from_the_home_folder_a_command_keeps_the_rules_of_the_project_that_it_enters() {
    let home = sandbox().home();
    let api = home.folder("api");
    api.git("init --quiet").ok();
    api.baton("constraint add").arg("Never force-push").ok();
    assert_eq!(
        ["cd api && git push -f", "git push -f"].map(|it| verdict(&home, it)),
        ["block", "pass"]
    );
}
