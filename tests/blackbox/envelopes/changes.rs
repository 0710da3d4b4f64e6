//! A half-done task goes to another machine with its trace, uncommitted changes and unpushed commits.

use std::fs;

use super::*;

/// Claude commits, edits and is cut off. Then the person carries the task over with `take_in`, and goes on.
fn carry(machines: &Machines, take_in: &str, is_checkpointed: bool) -> String {
    let Machines { desk, other } = machines;
    other.agent("gemini").checkpoint(json!({ "objective": "Fix the footer" }));
    desk.baton("setup claude --yes").ok();
    desk.write("refund.rs", "committed, and not pushed");
    let unpushed = desk.commit("Add refunds");
    let chat = desk.chat(1);
    chat.asks("Add refunds to the checkout page");
    if is_checkpointed {
        chat.checkpoints(&desk.agent("claude"), json!({ "objective": "Add refunds" }));
    }
    chat.asks("Also round to the quetzal, please, everywhere in the shop")
        .edits("round.rs")
        .hits_rate_limit();
    desk.write("notes.txt", "written by the person afterwards");

    let listed =
        desk.baton("handoff create --to codex --with-changes -o").arg(machines.file()).ok();
    assert_has!(listed, "the trace of cv_", "uncommitted changes to 2 files", "1 unpushed commit");
    assert_lacks!(listed, "secret");
    assert_lacks!(desk.baton("export ../all.jsonl").ok() + &desk.read("../all.jsonl"), "quetzal");
    for _ in 0..2 {
        assert_has!(
            other.baton(take_in).arg(machines.file()).ok(),
            "`baton work restore sn_",
            "`baton continue"
        );
    }

    other.baton("work restore").ok();
    assert_eq!(other.git("rev-parse HEAD").ok().trim(), unpushed);
    assert_eq!(other.git("status --porcelain").ok(), desk.git("status --porcelain").ok());
    assert_eq!(other.read("round.rs"), desk.read("round.rs"));
    assert_has!(other.agent("codex").resume(1000), "quetzal");
    other.baton("verify").ok();
    let brief = other.baton("continue --print").ok();
    assert_has!(brief, "Add refunds", "quetzal", "round.rs");
    brief
}

#[test]
fn a_task_goes_on_on_a_paired_device() {
    for is_checkpointed in [true, false] {
        assert_has!(carry(&Machines::paired(), "handoff accept", is_checkpointed), "The person");
    }
}

#[test]
fn a_task_goes_on_at_a_colleagues_whose_requests_are_not_the_persons() {
    for is_checkpointed in [true, false] {
        let brief = carry(&Machines::unpaired(), "import", is_checkpointed);
        assert_has!(brief, "claude@", "Someone else");
        assert_lacks!(brief, "The person");
    }
}

#[test]
fn changes_go_only_at_the_persons_word_and_their_secrets_are_named() {
    let machines = Machines::unpaired();
    let (desk, password) = (&machines.desk, "hunter2hunter2");
    desk.write("db.rs", format!("postgres://app:{password}@db/app\n"));
    let leak = desk.commit("Connect");
    desk.write("db.rs", "from the environment\n");
    desk.commit("Take the password out again");
    desk.write("cache.rs", format!("redis://app:{password}@cache\n"));
    desk.write(".env", "KEY=1");
    let (task, _) = machines.leave_task(json!({}));

    machines
        .save(&task)
        .arg("--with-changes")
        .env("CLAUDECODE", "1")
        .refused()
        .is("CAPABILITY_DENIED");
    assert_lacks!(machines.save(&task).ok(), "uncommitted", "unpushed");
    assert_lacks!(fs::read_to_string(machines.file()).unwrap(), "manifest");

    let listed = machines.save(&task).arg("--with-changes").ok();
    let (_, warnings) = listed.split_once("Before you pass it on").unwrap();
    assert_has!(warnings, "cache.rs", &leak[..12], "holds a secret");
    assert_has!(listed, ".env", "looks like credentials");
    assert_lacks!(listed, password);
}
