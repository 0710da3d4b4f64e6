//! An INIT workspace's files and the checkpoints give one next step, whoever asks.

use super::*;
use crate::init::{furnished, lose_soul, machine};

fn ledger() -> Folder {
    let repo = furnished(machine().repo("ledger"));
    repo.baton("init").ok();
    repo.commit("Furnish");
    repo
}

/// The next step in a text for a model, which must not give two different ones.
#[track_caller]
fn step_in(text: &str) -> Option<String> {
    let pattern = r#"(?m)^(?:> Next step(?: \(by [^)]+\))?: (.*)|Next action, quoted: "(.*)")$"#;
    let pattern = regex::Regex::new(pattern).unwrap();
    let steps = pattern.captures_iter(text).map(|found| found.extract::<1>().1[0].to_owned());
    let mut steps = Vec::from_iter(steps);
    steps.dedup();
    assert!(steps.len() < 2, "{text}");
    steps.pop()
}

/// Asserts that `boot`, `workspace_init`, `resume` and the start hook give `step`, and returns what each said.
#[track_caller]
fn all_give(folder: &Folder, step: Option<&str>) -> [String; 4] {
    let agent = folder.agent("codex");
    let report =
        agent.call("workspace_init", json!({ "check": true })).as_str().unwrap().to_owned();
    let (brief, start) = (agent.resume(1000), chat(folder, "gemini").start().unwrap_or_default());
    assert_eq!(folder.baton("boot").json()["next_action"].as_str(), step);
    for text in [&report, &brief, &start] {
        assert_eq!(step_in(text).as_deref(), step, "{text}");
    }
    [folder.baton("boot").ok(), report, brief, start]
}

#[test]
fn whichever_changed_last_leads_and_the_other_is_named() {
    let repo = ledger();
    let (claude, below) = (repo.agent("claude"), repo.folder("src/books"));
    all_give(&below, Some("Reconcile March")).iter().for_each(|said| assert_lacks!(said, "behind"));

    claude.checkpoint(json!({ "objective": "Close the books", "next_action": "Reconcile April" }));
    // Neither Baton's own lines nor line endings are a change to the files.
    lose_soul(&repo);
    repo.baton("init").output();
    repo.git("restore SOUL.md").ok();
    repo.baton("init").ok();
    repo.write("STATE.md", repo.read("STATE.md").replace('\n', "\r\n"));
    for said in all_give(&below, Some("Reconcile April")) {
        assert_has!(said, "STATE.md is behind", "Bring STATE.md up to date");
        assert_eq!(said.matches("is behind").count(), 1, "{said}");
    }

    repo.write("STATE.md", repo.read("STATE.md").replace("Reconcile March", "Reconcile May"));
    for said in all_give(&below, Some("Reconcile May")) {
        assert_has!(said, "claude's checkpoint cp_", "is behind", "Call session_checkpoint");
    }
    let opened = claude.call("publish_context_event", json!({ "event": "work_opened" }));
    assert_lacks!(opened, "Next, by claude");

    claude.checkpoint(json!({ "next_action": "reconcile May." }));
    assert_lacks!(below.baton("boot").ok(), "behind");
}

#[test]
fn a_step_that_a_checkpoint_has_done_is_nobodys_next() {
    for (status, shown) in [("blocked", "BLOCKED"), ("done", "DONE"), ("working", "READY")] {
        let repo = ledger();
        let notes = json!({ "completed_work": ["Reconciled March"], "status": status });
        repo.agent("claude").checkpoint(notes);
        all_give(&repo, None).iter().for_each(|said| assert_has!(said, "STATE.md is behind"));
        assert_eq!(repo.baton("boot").json()["status"], shown);
    }
}

#[test]
fn a_checkpoint_from_another_workspace_of_the_project_does_not_lead() {
    let repo = machine().repo("firm");
    let [clerk, porter] = ["clerk", "porter"].map(|name| furnished(repo.folder(name)));
    porter.agent("claude").checkpoint(json!({ "next_action": "Carry the trunk" }));
    assert_eq!(clerk.baton("boot").json()["next_action"], "Reconcile March");
    assert_eq!(porter.baton("boot").json()["next_action"], "Carry the trunk");
}

#[test]
fn boot_is_never_ready_while_init_is_blocked() {
    let repo = ledger();
    let status = || repo.folder("src").baton("boot").json()["status"].take();
    lose_soul(&repo);
    assert_eq!(status(), "BLOCKED");
    repo.baton("init").output();
    repo.git("restore SOUL.md").ok();
    repo.agent("claude").checkpoint(json!({ "status": "done" }));
    assert_eq!(status(), "BLOCKED");
    repo.baton("init").ok();
    assert_eq!(status(), "DONE");
}

#[test]
fn boot_finds_the_workspace_above_it_without_git() {
    let ledger = furnished(machine().home().folder("ledger"));
    assert_eq!(ledger.folder("notes").baton("boot").json()["next_action"], "Reconcile March");
}

#[test]
#[ignore = "needs the corpus"]
fn every_workspace_of_the_corpus_has_one_next_step_and_fits_every_hook() {
    let above = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let corpus = above.map(|it| it.join("shared/corpus/workspaces")).find(|it| it.is_dir());
    let roots = corpus.unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let (machine, placeholder) = (machine(), regex::Regex::new(r"\{\{(\w+)\}\}").unwrap());
    for root in roots.filter(|root| root.is_dir()) {
        let repo = machine.repo(root.file_name().unwrap().to_str().unwrap());
        repo.run("cp", "-R --no-preserve=mode").arg(root.join(".")).arg(".").ok();
        for name in ["STATE.md", "TODO.md"].into_iter().filter(|name| repo.path.join(name).exists())
        {
            repo.write(name, placeholder.replace_all(&repo.read(name), "some $1").as_bytes());
        }
        repo.commit("Furnish");
        let wake = repo.baton("boot").json();
        all_give(&repo, wake["next_action"].as_str());
        for client in clients() {
            super::workspace_files::assert_fits(&chat(&repo, client).start().unwrap_or_default());
        }
        if wake["next_action_from"].is_string() {
            repo.agent("claude").checkpoint(json!({ "next_action": "Ask the harbour office" }));
            all_give(&repo, Some("Ask the harbour office"));
        }
    }
}
