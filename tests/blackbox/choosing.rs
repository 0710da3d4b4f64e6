//! Which of several open work items a brief is about.

use crate::prelude::*;

fn open(agent: &impl Caller, objective: &str, files: &[&str]) -> Value {
    agent.checkpoint(
        json!({ "session_id": objective, "objective": objective, "files_touched": files }),
    )
}

#[test]
fn handed_work_leads_before_and_after_it_is_accepted() {
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    open(&claude, "Invoices", &[]);
    let handoff =
        claude.call("create_handoff", json!({ "session_id": "Invoices", "target_agent": "codex" }));
    open(&claude, "Footer", &[]);
    assert_has!(repo.agent("gemini").resume(1000), "Objective: Footer");
    assert_has!(codex.resume(1000), "Objective: Invoices");
    codex.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
    assert_has!(codex.resume(1000), "Objective: Invoices");

    open(&codex, "Search", &[]);
    assert_has!(codex.resume(1000), "Objective: Search");
}

#[test]
fn work_near_the_agents_folder_or_its_edits_leads() {
    let repo = project();
    let files = ["services/api/main.rs", "services/mail/send.rs", "web/app.ts"];
    files.iter().for_each(|file| drop(repo.write(file, "One")));
    repo.commit("Begin");
    let claude = repo.agent("claude");
    for (objective, file) in ["Api", "Mail", "Web"].into_iter().zip(files) {
        open(&claude, objective, &[file]);
    }
    open(&repo.folder("docs").agent("claude"), "Manual", &[]);
    open(&claude, "Newest", &[]);
    assert_has!(repo.resume(1000), "Objective: Newest");
    assert_has!(repo.folder("services/api").agent("codex").resume(1000), "Objective: Api");
    assert_has!(repo.folder("docs").resume(1000), "Objective: Manual");

    repo.write("services/mail/send.rs", "Two");
    assert_has!(repo.resume(1000), "Objective: Mail");
}
