//! What the start hook gives of an INIT workspace's files, and of the pinned facts.

use super::*;
use crate::init::machine;

const RULES: &str = "# House rules\n\nPrices are whole cents, and are never floats. Run the ledger's tests before any commit.\n";

/// Asserts that a hook's text is within the limits of Claude Code and Codex, and was not cut to get there.
#[track_caller]
pub fn assert_fits(text: &str) {
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len();
    assert!(text.len() < 10_000 && tokens <= 2500, "{} bytes, {tokens} tokens", text.len());
    assert_lacks!(text, "[Cut to fit.");
}

fn adopted() -> Folder {
    let repo = machine().repo("shop");
    repo.write("CLAUDE.md", RULES);
    repo.write("NOTES.md", "The api listens on port 8080.\n");
    repo.baton("init --adopt --set NEXT_ACTION=Rounding").ok();
    repo
}

#[test]
fn a_small_workspace_arrives_whole_without_what_the_client_loads() {
    let repo = adopted();
    for client in clients() {
        let text = chat(&repo, client).start().unwrap();
        assert_has!(text, "port 8080", "SOUL.md:", "On waking within a session");
        assert_lacks!(text, "token_budget", "baton:begin");
        assert_eq!(text.contains("whole cents"), client == "gemini", "{client}: {text}");
        assert_eq!(
            text.contains("Keep STATE.md and TODO.md true"),
            ["claude", "gemini"].contains(&client)
        );
    }
    repo.write("CLAUDE.md", "@AGENTS.md\n");
    assert_lacks!(chat(&repo, "claude").start().unwrap(), "Keep STATE.md and TODO.md true");
}

#[test]
fn codex_is_given_the_agents_file_that_an_override_hides_from_it() {
    let repo = adopted();
    repo.write("AGENTS.override.md", "Answer briefly.\n");
    assert_has!(chat(&repo, "codex").start().unwrap(), "Keep STATE.md and TODO.md true");
}

#[test]
fn a_large_workspace_fills_the_room_and_names_the_call_for_the_rest() {
    for line in ["Internationalization considerations", "港口是八零八零", "a 1 b 2 c 3"] {
        let repo = adopted();
        repo.write("MEMORY.md", format!("- {line}\n").repeat(2000) + "- The last note\n");
        let pending: Vec<_> = (0..200).map(|step| format!("{line} {step}")).collect();
        repo.agent("aider").checkpoint(json!({ "pending_work": pending }));
        let text = chat(&repo, "codex").start().unwrap();
        assert_fits(&text);
        assert!(text.len() > 4000, "{text}");
        assert_has!(text, "Checkpoint by aider", "MEMORY.md:");

        let (_, advice) = text.split_once("call workspace_init with token_budget ").unwrap();
        let budget: usize = advice.split(' ').next().unwrap().parse().unwrap();
        let all = repo.agent("codex").call("workspace_init", json!({ "token_budget": budget }));
        assert_has!(all, "The last note");
    }
}

#[test]
fn a_pinned_fact_is_in_every_brief_of_its_project() {
    let repo = project();
    repo.baton("memory add deploys day never-on-Friday").ok();
    repo.baton("memory add api port 8080").ok();
    repo.baton("memory pin deploys day").ok();
    let agent = repo.agent("claude");
    let start = chat(&repo, "codex").start().unwrap();
    assert_has!(start, "Pinned by the person", "never-on-Friday");
    assert_lacks!(start, "8080");
    assert_has!(agent.resume(1000), "never-on-Friday", "Nothing to resume");

    agent.checkpoint(
        json!({ "objective": "Restyle the cart", "next_action": "Pick a deploys day" }),
    );
    for budget in [120, 1000] {
        assert_eq!(agent.resume(budget).matches("never-on-Friday").count(), 1);
    }
    assert_eq!(chat(&repo.sandbox.repo("other"), "codex").start(), None);
}
