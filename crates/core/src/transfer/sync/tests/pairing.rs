use baton_api::Code;

use super::*;
use crate::testing;

#[test]
fn a_machine_with_data_joins_and_nothing_new_is_sent_twice() {
    let (remote, [a]) = paired_devices();
    let b = Machine::new();
    a.state("port", "8080");
    b.state("host", "example");
    b.join(remote.path(), &a.invite(), "b").unwrap();
    exchange(&[&a, &b]);
    assert_eq!(a.values(), ["8080", "example"]);
    assert_eq!(a.digest(), b.digest());

    let before = files(remote.path(), "pack");
    assert_eq!(b.restart().sync()["entries_sent"], 0);
    assert_eq!(files(remote.path(), "pack"), before);
    assert_eq!(files(remote.path(), "roster").len(), 1);
}

#[test]
fn a_wrong_used_or_expired_invite_stores_nothing() {
    let ((remote, [a]), (_elsewhere, [outsider])) = (paired_devices(), paired_devices());
    let (used, late, [b, c]) = (a.invite(), a.invite(), [Machine::new(), Machine::new()]);
    b.join(remote.path(), &used, "b").unwrap();
    let refusal = |invite: &Value| c.join(remote.path(), invite, "c").unwrap_err().code;
    assert_eq!(refusal(&json!("baton-invite-1qqq")), Code::InvalidArgument);
    assert_eq!(refusal(&outsider.invite()), Code::Unauthenticated);
    assert_eq!(refusal(&used), Code::AlreadyAccepted);
    c.advance(8 * 24 * 3600);
    assert_eq!(refusal(&late), Code::Expired);
    assert_eq!(c.call("person", "verify", json!({}))["entries"], 0);

    let taken = c.try_call("person", "sync_init", json!({ "remote": remote.path() }));
    assert_eq!(taken.unwrap_err().code, Code::Conflict);
    assert_eq!(c.call("person", "sync_status", json!({}))["paired"], false);
}

#[test]
fn the_second_to_use_an_invite_while_apart_is_removed() {
    let (remote, [a]) = paired_devices();
    let (invite, copy, [b, c]) =
        (a.invite(), tempfile::tempdir().unwrap(), [Machine::new(), Machine::new()]);
    testing::copy_tree(remote.path(), copy.path());
    b.join(remote.path(), &invite, "b").unwrap();
    c.state("port", "6666");
    c.join(copy.path(), &invite, "c").unwrap();
    a.sync();
    testing::copy_tree(copy.path(), remote.path());
    a.sync();
    let devices = &a.call("person", "sync_status", json!({}))["devices"];
    assert_eq!([0, 1, 2].map(|n| &devices[n]["removed"]), [false, false, true]);
    assert!(a.values().is_empty());
    a.only_review("held_entries");
}

#[test]
fn the_recovery_code_brings_everything_back_even_after_the_key_has_changed() {
    let (remote, [a, b, new]) = (tempfile::tempdir().unwrap(), [(); 3].map(|()| Machine::new()));
    let started = a.call("person", "sync_init", json!({ "remote": remote.path() }));
    b.join(remote.path(), &started["invite"], "b").unwrap();
    b.state("host", "example");
    exchange(&[&b, &a]);
    a.call("person", "sync_remove", json!({ "device": "B" }));
    a.state("port", "8080");
    let parked = a.call("claude", "artefact_put", json!({ "text": "a long log" }));
    a.sync();

    new.join(remote.path(), &started["recovery_code"], "new").unwrap();
    assert_eq!(new.values(), ["8080", "example"]);
    let read = new.call("person", "artefact_get", json!({ "artefact_id": parked["artefact_id"] }));
    assert!(read.to_string().contains("a long log"));
}

#[test]
fn a_removed_device_reads_nothing_new_and_what_it_writes_waits_for_the_person() {
    let (remote, [a, lost, c]) = paired_devices();
    lost.state("before", "kept");
    exchange(&[&lost, &a]);
    a.state("unsent", "private");
    a.call("person", "sync_remove", json!({ "device": "d1" }));
    lost.state("after", "doubtful");
    assert_eq!(lost.call("person", "sync", json!({}))["removed"], true);
    assert_eq!(lost.try_call("person", "sync_invite", json!({})).unwrap_err().code, Code::Revoked);

    c.state("later", "private too");
    exchange(&[&c, &a]);
    lost.sync();
    assert_eq!(lost.values(), ["doubtful", "kept"]);
    assert_eq!(c.values(), ["kept", "private", "private too"]);
    let item = a.only_review("held_entries");
    assert_eq!(c.only_review("held_entries")["review_id"], item["review_id"]);

    c.call(
        "person",
        "review_resolve",
        json!({ "review_id": item["review_id"], "action": "approve" }),
    );
    exchange(&[&c, &a]);
    assert!(a.values().contains(&"doubtful".into()) && a.reviews().is_empty());
    assert_eq!(a.digest(), c.digest());

    lost.join(remote.path(), &a.invite(), "found").unwrap();
    exchange(&[&a, &lost]);
    assert_eq!(a.digest(), lost.digest());
}

#[test]
fn a_project_kept_local_travels_as_headers_until_it_is_shared() {
    let (_remote, [a, b]) = paired_devices();
    let project = a.folder().join("project");
    a.call("person", "sync_configure", json!({ "keep_local": project }));
    a.call(
        "claude",
        "store_fact",
        json!({ "entity": "api", "key": "plan", "value": "unannounced" }),
    );
    a.call("claude", "artefact_put", json!({ "text": "unannounced" }));
    a.state("port", "8080");
    exchange(&[&a, &b]);
    let exported = |name: &str| {
        b.call("person", "export", json!({ "path": b.folder().join(name) }));
        std::fs::read_to_string(b.folder().join(name)).unwrap()
    };
    assert!(!exported("kept").contains("unannounced") && !b.folder().join("data/blobs").exists());
    assert_eq!(b.values(), ["8080"]);
    let verified = b.call("person", "verify", json!({}));
    assert_eq!((&verified["ok"], &verified["withheld"]), (&json!(true), &json!(3)));

    a.call("person", "sync_configure", json!({ "share": project }));
    exchange(&[&a, &b]);
    assert!(exported("shared").contains("unannounced"));
    assert_eq!(a.digest(), b.digest());
}

#[test]
fn an_artefact_over_the_cap_stays_until_the_cap_is_raised() {
    let (remote, [a, b]) = paired_devices();
    a.call("person", "sync_configure", json!({ "artefact_cap_bytes": 4 }));
    let id = &a.call("claude", "artefact_put", json!({ "text": "12345" }))["artefact_id"];
    let read = || b.try_call("person", "artefact_get", json!({ "artefact_id": id }));
    exchange(&[&a, &b]);
    assert_eq!(read().unwrap_err().code, Code::NotFound);
    a.call("person", "sync_configure", json!({ "artefact_cap_bytes": 5 }));
    exchange(&[&a, &b]);
    assert!(read().is_ok());

    b.call("person", "erase", json!({ "id": id }));
    exchange(&[&b, &a]);
    assert!(files(remote.path(), "part").is_empty());
}

#[test]
fn a_clock_that_is_a_year_fast_reaps_nothing_of_another_devices() {
    let (_remote, [a, fast]) = paired_devices();
    a.call("claude", "artefact_put", json!({ "text": "needed" }));
    exchange(&[&a, &fast]);
    for machine in [&fast, &a] {
        machine.advance(365 * 24 * 3600);
    }
    let reaped = [&fast, &a].map(|one| one.reap());
    assert_eq!(reaped, [0, 1]);
}

#[test]
fn a_removal_keeps_the_artefacts_of_held_entries_and_clears_the_devices_packs_once_none_is_held() {
    let (remote, [a, lost]) = paired_devices();
    let parked = lost.call("claude", "artefact_put", json!({ "text": "a long log" }));
    lost.sync();
    let folder =
        remote.path().join("baton-sync").join(lost.core.shared.signer().id().fingerprint());
    a.call("person", "sync_remove", json!({ "device": "d1" }));
    assert!(!files(&folder, "pack").is_empty());
    let review_id = &a.only_review("held_entries")["review_id"];
    a.call("person", "review_resolve", json!({ "review_id": review_id, "action": "approve" }));
    a.sync();
    a.call("person", "artefact_get", json!({ "artefact_id": parked["artefact_id"] }));
    lost.sync();
    assert!(files(&folder, "pack").is_empty());
}

#[test]
fn a_device_hears_that_a_newer_one_removed_it_and_its_recovery_code_ends_with_it() {
    let (remote, [a, b]) = paired_devices();
    let known_to_b = b.call("person", "sync_invite", json!({ "recovery": true }))["invite"].clone();
    let [newer, thief] = [Machine::new(), Machine::new()];
    newer.join(remote.path(), &a.invite(), "newer").unwrap();
    let removed = newer.call("person", "sync_remove", json!({ "device": "d1" }));
    // The old recovery code still decrypts the roster file that the first device left on the remote,
    // but that holds only the old group key.
    thief.join(remote.path(), &known_to_b, "thief").unwrap();
    newer.state("port", "8080");
    newer.sync();
    assert_eq!(thief.call("person", "sync", json!({}))["removed"], true);
    assert!(thief.values().is_empty());

    b.join(remote.path(), &removed["recovery_code"], "found").unwrap();
    assert_eq!(b.values(), ["8080"]);
}

#[test]
fn a_project_stays_local_through_a_handoff_an_unlinking_and_a_restore() {
    let (remote, [a, b]) = paired_devices();
    let [project, other, early, late] =
        ["project", "other", "early.tar", "late.tar"].map(|name| a.folder().join(name));
    std::fs::create_dir(&other).unwrap();
    a.call("person", "backup", json!({ "path": early }));
    a.call("person", "workspace_link", json!({ "other": other }));
    a.call("person", "sync_configure", json!({ "keep_local": project }));
    a.call("person", "workspace_link", json!({ "other": other, "undo": true }));
    let write = |machine: &Machine| {
        for workspace in [&project, &other] {
            machine.call(
                "claude",
                "save_session",
                json!({ "session_id": "s", "state": "unannounced", "workspace": workspace }),
            );
        }
        machine.globally("claude", "create_handoff", json!({ "session_id": "s" }));
        machine.sync();
    };
    write(&a);
    a.call("person", "backup", json!({ "path": late }));
    let a = a.restore(&early);
    write(&a);
    Machine::new().restore(&late).join(remote.path(), &a.invite(), "new").unwrap();

    b.sync();
    b.call("person", "export", json!({ "path": b.folder().join("export") }));
    assert!(!std::fs::read_to_string(b.folder().join("export")).unwrap().contains("unannounced"));
}
