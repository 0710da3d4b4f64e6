//! What each device knows of the others, and what a sync says.

use super::*;

/// The row of `baton sync status` for one device.
fn row(home: &Folder, device: &str) -> String {
    let status = home.baton("sync status").ok();
    let row = status.lines().find(|line| line.starts_with("dv_") && line.contains(device));
    row.unwrap_or_else(|| panic!("no {device} in {status}")).to_owned()
}

#[test]
fn the_status_counts_what_a_laptop_lacks_until_it_says_that_it_has_it() {
    let [desk, laptop] = paired();
    assert_has!(row(&desk, "laptop"), "up to date");
    let shop = desk.sandbox.repo("shop");
    let claude = shop.agent("claude");
    for step in ["Sum", "Round", "Test"] {
        claude.checkpoint(json!({ "objective": "The cart", "next_action": step }));
    }
    state(&desk, "port", "8080");
    state(&desk, "host", "gateway");
    shop.baton("constraint add").arg("Never force-push").ok();
    desk.baton("artefact put").arg(desk.write("build.log", "a log")).ok();
    let all = "3 checkpoints, 2 facts, 1 rule, 1 artefact";
    assert_has!(row(&desk, "laptop"), all);

    desk.baton("sync").ok();
    assert_has!(row(&desk, "laptop"), all);
    assert_has!(
        laptop.baton("sync").ok(),
        "From desk: 3 checkpoints in shop, 2 facts, 1 rule, 1 artefact"
    );
    assert_has!(row(&laptop, "desk"), "up to date");
    assert_has!(row(&desk, "laptop"), all);
    assert_lacks!(desk.baton("sync").ok(), "From");
    assert_has!(row(&desk, "laptop"), "up to date");
}

#[test]
fn a_device_that_only_receives_is_seen_to_have_synced() {
    let [desk, laptop] = paired();
    let seen = || desk.baton("sync devices").json()["devices"][1].take();
    let before = seen();
    state(&desk, "port", "8080");
    exchange(&desk, &laptop);
    assert_eq!(seen()["heard_at"], before["heard_at"]);
    assert_ne!(seen()["synced_at"], before["synced_at"]);
}

#[test]
fn an_erasure_names_the_devices_that_it_has_yet_to_reach() {
    let [desk, laptop] = paired();
    let secret = state(&desk, "password", "hunter2");
    exchange(&desk, &laptop);
    let erase = || desk.baton("erase --yes").arg(&secret).ok();
    assert_has!(erase(), "Not reached: the device laptop");
    desk.baton("sync").ok();
    assert_has!(erase(), "Not reached: the device laptop");
    assert_has!(desk.baton("sync status").ok(), "1 erasure", "An erasure has yet to reach laptop.");

    assert_has!(laptop.baton("sync").ok(), "From desk: 1 erasure");
    desk.baton("sync").ok();
    assert_lacks!(erase(), "the device laptop");
    assert_lacks!(desk.baton("sync status").ok(), "erasure");
}

#[test]
fn an_artefact_over_either_cap_is_named_on_both_sides() {
    let [desk, laptop] = paired();
    desk.baton("sync cap 1").ok();
    let parked = desk.baton("artefact put").arg(desk.write("core", "x".repeat(1_500_000))).json();
    let id = parked.text("artefact_id");
    let is_named = |on_desk: &str, on_laptop: &str| {
        exchange(&desk, &laptop);
        for (home, device) in [(&desk, on_desk), (&laptop, on_laptop)] {
            let advice = format!("over the cap of {device}. Run `baton sync cap 2`");
            assert_has!(home.baton("sync status").ok(), id, &advice);
            assert_has!(home.baton("sync").ok(), id, &advice);
        }
        assert_has!(row(&desk, "laptop"), "1 artefact");
        laptop.baton("artefact get").arg(id).refused().names(&format!("cap of {on_laptop}"));
    };
    is_named("this device", "desk");
    desk.baton("sync cap 2").ok();
    laptop.baton("sync cap 1").ok();
    is_named("laptop", "this device");

    laptop.baton("sync cap 2").ok();
    exchange(&laptop, &desk);
    assert_eq!(laptop.baton("artefact get").arg(id).ok().len(), 1_500_000);
    [desk, laptop].iter().for_each(|home| assert_lacks!(home.baton("sync status").ok(), id));
}

fn only_review(home: &Folder) -> String {
    let items = home.baton("review list").json()["items"].take();
    assert_eq!(items.as_array().unwrap().len(), 1);
    home.baton("review show").arg(items[0].text("review_id")).ok()
}

#[test]
fn a_conflict_is_announced_once_and_its_sides_name_their_devices() {
    let [desk, laptop] = paired();
    state(&desk, "port", "8080");
    state(&laptop, "port", "9090");
    laptop.baton("sync").ok();
    assert_has!(desk.baton("sync").ok(), "From laptop: 1 fact, 1 conflict to review.");
    assert_has!(only_review(&desk), "by person on desk", "by person on laptop");
    state(&laptop, "host", "gateway");
    laptop.baton("sync").ok();
    assert_has!(desk.baton("sync").ok(), "From laptop: 1 fact.");
}

#[test]
fn held_entries_are_shown_in_words_and_not_dated_after_the_removal() {
    let [desk, laptop] = paired();
    state(&laptop, "port", "9090");
    let shop = laptop.sandbox.repo("shop");
    shop.agent("claude").checkpoint(json!({ "objective": "Sum the cart" }));
    laptop.baton("sync").ok();
    desk.baton("sync remove laptop").ok();
    let item = only_review(&desk);
    assert_has!(
        item,
        "had not arrived when it was removed",
        "> A fact",
        "> value: 9090",
        "> objective: Sum the cart"
    );
    assert_lacks!(item, "after it was removed", "{", "/1");
}
