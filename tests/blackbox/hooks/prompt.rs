//! The hook that runs when the person sends a prompt.

use super::*;

#[test]
fn a_prompt_gets_no_reply_and_its_text_goes_nowhere() {
    let repo = project();
    repo.agent("aider").checkpoint(json!({ "objective": "Migrate the cart" }));
    for client in clients() {
        assert_eq!(
            chat(&repo, client).hook("prompt", json!({ "prompt": "xylophone" })),
            Value::Null
        );
    }
    assert_eq!(repo.sandbox.home().folder("../data").files_holding("xylophone").len(), 0);
}

#[test]
fn gemini_gets_its_brief_again_at_the_first_prompt_after_a_real_compaction() {
    const FILE: &str = ".gemini/tmp/shop/chats/session.jsonl";
    let repo = project();
    let home = repo.sandbox.home();
    repo.agent("gemini").checkpoint(json!({ "objective": "Migrate the cart" }));
    let gemini = chat(&repo, "gemini");
    let prompt_after = |texts: &[&str]| {
        let record =
            |text| format!("{}\n", json!({ "type": "user", "content": [{ "text": text }] }));
        home.write(FILE, String::from_iter(texts.iter().map(record)));
        gemini.hook("prompt", json!({ "transcript_path": home.path.join(FILE) }))
    };
    let brief = gemini.start().unwrap();
    let summary = "<state_snapshot>So far</state_snapshot>";
    assert_eq!(prompt_after(&[&brief, summary]), Value::Null, "read without consent");

    repo.baton("setup gemini --yes").ok();
    assert_eq!(prompt_after(&[&brief, "Go on"]), Value::Null);
    let reply = prompt_after(&[&brief, summary]);
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "BeforeAgent");
    let again = reply["hookSpecificOutput"].text("additionalContext");
    assert_has!(again, "Migrate the cart");
    assert_eq!(prompt_after(&[&brief, summary, again]), Value::Null);

    repo.sandbox.configure("traces.enabled = false");
    assert_eq!(prompt_after(&[&brief, summary]), Value::Null, "read with traces off");
}

#[test]
fn geminis_notice_before_every_request_does_not_reach_the_daemon() {
    let repo = project();
    assert_eq!(chat(&repo, "gemini").hook("compact", json!({ "trigger": "auto" })), Value::Null);
    assert!(!repo.sandbox.data().join("baton.db").exists());
}
