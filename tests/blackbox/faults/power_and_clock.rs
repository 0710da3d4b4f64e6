//! Simulated power cuts, and a clock that jumps. BATON_POWER_CUTS sets the number of power cuts.

use crate::prelude::load::{AGENT, Kind, assert_kept};
use crate::prelude::*;

const YEAR: i64 = 365 * 24 * 60 * 60;

#[test]
fn a_power_cut_takes_nothing_that_was_acknowledged() {
    let sandbox = sandbox();
    let (shim, mut receipts) = (sandbox.shim(), Vec::new());
    for _ in 0..super::amount("BATON_POWER_CUTS", 3) {
        shim.settle();
        let daemon = shim.serve_recorded();
        assert_kept(&sandbox, &receipts);
        receipts.extend(load::interrupt(&sandbox, || drop(daemon)).0);
        shim.cut_power();
    }
    sandbox.status();
    assert_kept(&sandbox, &receipts);
}

/// The control, which shows that the test above can fail.
#[test]
fn a_power_cut_on_a_disk_that_ignores_syncs_does_lose_writes() {
    let sandbox = sandbox();
    let shim = sandbox.shim();
    sandbox.status();
    sandbox.stop();
    shim.settle();
    let daemon = shim.serve();
    let receipts = load::write(&sandbox, &Kind::ALL, 1);
    drop(daemon);
    shim.cut_power();

    sandbox.status();
    let agent = sandbox.socket(Some(AGENT));
    assert!(receipts.iter().all(|receipt| !receipt.is_kept(&agent)));
}

#[test]
fn the_last_write_stands_whichever_way_the_clock_has_jumped() {
    let shop = project();
    let shim = shop.sandbox.shim();
    let _daemon = shim.serve();
    let (claude, mut receipts) = (shop.agent("claude"), Vec::new());
    let this_year = jiff::Timestamp::now().as_second() / YEAR;

    for (step, years) in [0, 3, -3, 0].into_iter().enumerate() {
        shim.shift_clock(years * YEAR);
        let step = format!("step{step}");
        claude.save("task", json!(step));
        let saved = claude.checkpoint(json!({ "objective": "Add login", "next_action": step }));
        claude.call("store_fact", json!({ "entity": "api", "key": "port", "value": step }));
        receipts.extend(load::write(
            &shop.sandbox,
            &[Kind::Fact, Kind::Session, Kind::Checkpoint],
            1,
        ));
        shop.call("tidy", json!({}));

        assert_eq!((claude.state("task"), saved.get("other_heads")), (json!(step), None));
        assert_has!(claude.resume(500), step);
        let facts = claude.call("query_facts", json!({ "entity": "api" }));
        assert_eq!(facts.column("rows", "value"), [&step], "{facts}");
        let made = shop.baton("backup ../backup.tar").json();
        let now: jiff::Timestamp = made.text("made_at").parse().unwrap();
        assert!((now.as_second() / YEAR - years).abs_diff(this_year) <= 1, "the shim is at work");
    }
    assert_kept(&shop.sandbox, &receipts);
}

#[test]
fn what_expired_by_a_wrong_clock_is_back_once_that_is_put_right() {
    let sandbox = sandbox();
    let shim = sandbox.shim();
    let _daemon = shim.serve();
    let receipts = load::write(&sandbox, &[Kind::Artefact], 1);

    shim.shift_clock(10 * 24 * 60 * 60);
    sandbox.home().call("tidy", json!({}));
    assert!(!receipts[0].is_kept(&sandbox.socket(Some(AGENT))));

    shim.shift_clock(0);
    assert_kept(&sandbox, &receipts);
}
