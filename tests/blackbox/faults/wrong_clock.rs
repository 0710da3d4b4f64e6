//! A clock that is far in the past or the future must not delete or hide records, or change their order.

use crate::conversations::connected;
use crate::prelude::*;

const DAY: i64 = 24 * 60 * 60;
const YEAR: i64 = 365 * DAY;

/// The shift that makes the clock show 2020.
fn unset() -> i64 {
    1_577_836_800 - jiff::Timestamp::now().as_second()
}

fn served(shop: &Folder) -> (Shim, Process) {
    let shim = shop.sandbox.shim();
    let daemon = shim.serve();
    (shim, daemon)
}

fn begin(agent: &impl Caller, objective: &str) {
    agent.checkpoint(
        json!({ "session_id": objective, "objective": objective, "next_action": "Go on" }),
    );
}

#[track_caller]
fn assert_leads(brief: &str, first: &str, second: &str) {
    let place = |part| brief.find(part).unwrap_or(usize::MAX);
    assert!(place(first) < place(second), "{first} should lead:\n{brief}");
}

#[test]
fn what_was_made_under_a_slow_clock_has_its_whole_life() {
    for (error, has_history) in [(unset(), false), (unset(), true), (-YEAR, true)] {
        let shop = project();
        let (shim, daemon) = served(&shop);
        let claude = shop.socket(Some("claude"));
        if has_history {
            begin(&claude, "Older work");
        }
        shim.shift_clock(error);
        let parked =
            claude.call("artefact_put", json!({ "text": "output", "ttl_seconds": 90 * DAY }));
        let parked = json!({ "artefact_id": parked["artefact_id"] });
        claude.call(
            "save_session",
            json!({ "session_id": "s", "state": 1, "ttl_seconds": 30 * DAY }),
        );
        let handoff = claude.call("create_handoff", json!({ "session_id": "s" }));
        let fact = json!({ "entity": "incident:7", "key": "cause", "value": "A full disk" });
        claude.call("store_fact", fact);
        begin(&claude, "Newer work");
        assert_leads(&claude.resume(1000), "Newer work", "Older work");

        drop(daemon);
        shim.shift_clock(0);
        let _daemon = shim.serve();
        let [claude, codex] = ["claude", "codex"].map(|name| shop.socket(Some(name)));
        codex.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
        assert_leads(&claude.resume(1000), "Newer work", "Older work");
        let facts = claude.call("query_facts", json!({ "entity": "incident:7" }));
        assert_lacks!(facts, "stale");
        for day in [0, 8, 29] {
            shim.shift_clock(day * DAY);
            shop.call("tidy", json!({}));
            assert_eq!(claude.call("artefact_get", parked.clone())["text"], "output");
            assert_eq!(claude.state("s"), 1);
        }
        shim.shift_clock(91 * DAY);
        claude.refused("artefact_get", parked).is("EXPIRED");
        assert_eq!(shop.baton("rebuild").json()["changed"], false);
    }
}

#[test]
fn what_was_made_under_a_fast_clock_takes_its_turn_and_doctor_says_so() {
    let shop = project();
    let (shim, _daemon) = served(&shop);
    let claude = shop.socket(Some("claude"));
    let doctor = || String::from_utf8(shop.baton("doctor").output().stdout).unwrap();
    begin(&claude, "First work");
    assert_lacks!(doctor(), "The clock shows");
    shim.shift_clock(YEAR);
    begin(&claude, "Second work");
    claude.call("store_fact", json!({ "entity": "incident:7", "key": "cause", "value": "Heat" }));
    shim.shift_clock(0);
    assert_leads(&claude.resume(1000), "Second work", "First work");
    begin(&claude, "Third work");

    let brief = claude.resume(1000);
    assert_leads(&brief, "Third work", "Second work");
    assert_lacks!(brief, "ahead of this clock");
    let listed = claude.call("list_work", json!({}));
    assert_eq!(listed.column("work", "objective"), ["Third work", "Second work", "First work"]);
    assert_has!(doctor(), "The clock shows", "but the log goes up to");

    shim.shift_clock(100 * DAY);
    assert_has!(claude.call("query_facts", json!({ "entity": "incident:7" })), "stale");
    assert_lacks!(doctor(), "The clock shows");
    shim.shift_clock(unset());
    assert_has!(doctor(), "it has not been set");
}

#[test]
fn a_checkpoint_from_a_device_with_a_fast_clock_counts_from_its_arrival() {
    let desk = project();
    let laptop = sandbox().clone_repo(&desk.path, "shop");
    let (shim, _daemon) = served(&laptop);
    for machine in [&desk, &laptop] {
        machine.baton("sync auto off").ok();
    }
    crate::sync::pair(&desk, &laptop, &desk.sandbox.path("stick"));
    shim.shift_clock(YEAR);
    begin(&laptop.socket(Some("claude")), "Laptop work");
    laptop.baton("sync").ok();
    desk.baton("sync").ok();
    let claude = desk.socket(Some("claude"));
    begin(&claude, "Desk work");
    let listed = claude.call("list_work", json!({ "all_workspaces": true }));
    assert_eq!(listed.column("work", "objective"), ["Desk work", "Laptop work"]);
}

#[test]
fn the_reaper_takes_nothing_on_the_first_day_of_a_fast_clock() {
    let shop = connected();
    shop.sandbox.stop();
    let (shim, _daemon) = served(&shop);
    let claude = shop.socket(Some("claude"));
    shop.chat(1).asks("Move the invoices into Postgres, table by table").hits_rate_limit();
    assert_has!(shop.socket(Some("codex")).resume(1000), "the invoices");
    claude.call("artefact_put", json!({ "text": "output" }));
    claude.call("save_session", json!({ "session_id": "s", "state": 1, "ttl_seconds": DAY }));
    claude.call("create_handoff", json!({ "session_id": "s" }));
    let kept = || {
        [("audit", "events"), ("list_conversations", "conversations")]
            .map(|(operation, list)| shop.call(operation, json!({})).list(list).len())
    };
    let before = kept();

    for days in [0, 365, 366, 367, 0] {
        shim.shift_clock(days * DAY);
        for cautious in [true, false] {
            assert_eq!(shop.call("tidy", json!({ "cautious": cautious }))["entries_erased"], 0);
        }
    }
    assert_eq!(kept(), before);
}

#[test]
fn a_session_file_from_the_future_does_not_lead_newer_conversations() {
    let shop = connected();
    let fast = shop.chat(1);
    fast.minutes_ago(-YEAR / 60)
        .asks("Move the invoices into Postgres, table by table")
        .hits_rate_limit();
    assert_lacks!(shop.resume(1000), "ahead of this clock");
    shop.chat(2).asks("Make the uploader retry on 503, and add some jitter").hits_rate_limit();
    assert_leads(&shop.resume(1000), "the uploader", "the invoices");
}

#[test]
fn a_conversation_that_was_read_under_a_wrong_clock_counts_from_when_that_was_put_right() {
    for error in [YEAR, unset()] {
        let shop = connected();
        shop.sandbox.stop();
        let (shim, _daemon) = served(&shop);
        let codex = shop.socket(Some("codex"));
        shim.shift_clock(error);
        let chat = shop.chat(1);
        chat.minutes_ago(1 - error / 60).asks("Move the invoices into Postgres, table by table");
        chat.hits_rate_limit().date_file();
        assert_has!(codex.resume(1000), "the invoices");

        shim.shift_clock(0);
        let brief = codex.resume(1000);
        assert_has!(brief, "the invoices");
        assert_lacks!(brief, "ahead of this clock");
        shop.chat(2).asks("Make the uploader retry on 503, and add some jitter").hits_rate_limit();
        assert_leads(&codex.resume(1000), "the uploader", "the invoices");
    }
}

#[test]
fn a_restore_keeps_the_life_of_what_a_slow_clock_dated() {
    let shop = project();
    let (shim, daemon) = served(&shop);
    begin(&shop.socket(Some("claude")), "Older work");
    shim.shift_clock(-YEAR);
    let id = shop.baton("artefact put --days 90").stdin("output").ok();
    shim.shift_clock(0);
    let backup = shop.sandbox.path("all.tar");
    shop.baton("backup").arg(&backup).ok();
    drop(daemon);

    shop.baton("restore --yes").arg(&backup).ok();
    assert_eq!(shop.baton("artefact get").arg(id.trim()).ok(), "output");
}

#[test]
fn what_a_fast_clock_dated_does_not_lead_when_it_arrives_with_newer_work() {
    for is_store_lost in [false, true] {
        let shop = project();
        let (shim, daemon) = served(&shop);
        let claude = shop.socket(Some("claude"));
        shim.shift_clock(YEAR);
        begin(&claude, "Older work");
        shim.shift_clock(-DAY);
        begin(&claude, "Newer work");
        let backup = shop.sandbox.path("all.tar");
        shop.baton("backup").arg(&backup).ok();
        drop(daemon);
        if is_store_lost {
            std::fs::remove_dir_all(shop.sandbox.data()).unwrap();
            shop.sandbox.configure("port = 0\n");
        }

        shop.baton("restore --yes").arg(&backup).ok();
        assert_leads(&shop.baton("work list --all").ok(), "Newer work", "Older work");
    }
}
