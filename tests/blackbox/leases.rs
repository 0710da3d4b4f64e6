//! Leases through MCP, REST and the command line.

use crate::prelude::*;

#[test]
fn worktrees_share_services_and_not_files() {
    let project = project();
    project.git("worktree add --quiet ../other").ok();
    let claude = project.agent("claude");
    let codex = project.sandbox.home().folder("other").agent("codex");
    for (resource, overlaps) in [("tree://.", 0), ("service://staging", 1)] {
        claude.call("punch_in", json!({ "resource": resource }));
        let reply = codex.call("punch_in", json!({ "resource": resource }));
        assert_eq!(reply["overlaps"].as_array().unwrap().len(), overlaps, "{reply}");
    }
    assert_eq!(project.sandbox.baton("lease list").json()["count"], 4);
}

#[test]
fn an_enforced_lease_gives_a_conflict_until_the_person_releases_it() {
    let project = project();
    project.sandbox.configure("port = 0\n[leases]\nenforce = true\n");
    let readme = json!({ "resource": "file://README.md", "holder_passport": "p" });
    let held = project.agent("claude").call("punch_in", readme.clone());
    let id = held["punchcard"].text("id");

    let bot = project.keyed_agent("bot");
    let post = |route: &str| bot.send("POST", &format!("/v1/punchcards/{route}"), &readme);
    post("acquire").problem(409).is("CONFLICT").names("claude").names(id);
    assert_eq!(bot.get("/v1/punchcards?status=held").json()["count"], 1);
    let force = format!("/v1/punchcards/{id}/force-release");
    bot.send("POST", &force, json!({ "confirm": true })).problem(403);

    assert_has!(project.baton("lease list").ok(), id, "claude", "file://README.md");
    project.baton("lease release").arg(id).ok();
    assert_eq!(post("acquire").json()["punchcard"]["holder_passport"], "bot");
    assert_eq!(post("release").json()["status"], "released");
}
