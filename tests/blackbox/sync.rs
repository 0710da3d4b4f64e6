//! Sync and backups, between real daemons. The rules have their own tests in `crates/core/src/transfer/sync`.

use std::fs;
use std::path::Path;

use crate::prelude::*;

/// A machine that syncs only when it is asked to.
pub fn machine() -> Folder {
    let home = sandbox().home();
    home.baton("sync auto off").ok();
    home
}

pub fn state(home: &Folder, key: &str, value: &str) -> String {
    let fact = json!({ "entity": "api", "key": key, "value": value });
    home.call("store_fact", fact).text("fact_id").to_owned()
}

pub fn values(home: &Folder) -> String {
    let mut values = home.call("query_facts", json!({ "entity": "api" }));
    values["rows"].take().to_string()
}

fn exchange(machines: &[&Folder]) {
    machines.iter().chain(machines).for_each(|home| drop(home.baton("sync").ok()));
}

pub fn pair(first: &Folder, second: &Folder, remote: &Path) {
    let started = first.baton("sync init --name first").arg(remote).json();
    second.baton("sync join --name second --invite").arg(started.text("invite")).arg(remote).ok();
}

/// The checks that every kind of remote must pass. `access` adds the credentials that a command needs to reach it the
/// first time.
fn use_remote(remote: &str, access: impl Fn(Cmd) -> Cmd) {
    let [desk, laptop, field] = [(); 3].map(|()| machine());
    let join = |home: &Folder, name: &str, code: &str| {
        access(
            home.baton("sync join").arg(remote).arg("--name").arg(name).arg("--invite").arg(code),
        )
    };
    state(&desk, "port", "8080");
    let started = access(desk.baton("sync init --name desk").arg(remote)).json();
    desk.sandbox.stop();

    state(&laptop, "host", "gateway");
    join(&laptop, "laptop", started.text("invite")).ok();
    join(&field, "field", started.text("invite")).refused().is("ALREADY_ACCEPTED");
    let log = "a line of a long log\n".repeat(450_000);
    let parked = laptop.baton("artefact put").arg(laptop.write("build.log", &log)).json();
    assert_has!(laptop.baton("sync").ok(), "sent 1 entry and 1 artefact");
    assert_has!(desk.baton("sync").ok(), "received", "1 artefact");
    assert_has!(values(&desk), "8080", "gateway");
    assert!(desk.baton("artefact get").arg(parked.text("artefact_id")).ok() == log);
    exchange(&[&laptop, &desk]);
    assert_has!(desk.baton("sync").ok(), "nothing new");
    assert_eq!(desk.baton("rebuild").json()["digest"], laptop.baton("rebuild").json()["digest"]);

    let secret = state(&desk, "password", "zanzibarquux");
    exchange(&[&desk, &laptop]);
    assert!(!laptop.folder(laptop.sandbox.data()).files_holding("zanzibarquux").is_empty());
    assert_has!(desk.baton("erase --yes").arg(secret).ok(), "Not reached: the device laptop");
    exchange(&[&desk, &laptop]);
    assert_eq!(
        laptop.folder(laptop.sandbox.data()).files_holding("zanzibarquux"),
        [""; 0].map(Path::new)
    );

    desk.baton("sync remove laptop").ok();
    state(&desk, "plan", "unannounced");
    desk.baton("sync").ok();
    state(&laptop, "late", "doubtful");
    let refused = laptop.baton("sync").output();
    assert_eq!(refused.status.code(), Some(1));
    assert_has!(String::from_utf8_lossy(&refused.stdout), "has been removed");
    assert!(laptop.folder(laptop.sandbox.data()).files_holding("unannounced").is_empty());
    assert_has!(desk.baton("sync").ok(), "held for review 1 entry");
    assert_has!(desk.baton("sync devices").ok(), "laptop", "removed; 1 held");

    drop((desk, laptop));
    join(&field, "field", started.text("recovery_code")).ok();
    assert_has!(values(&field), "8080", "gateway", "unannounced");
    assert_lacks!(values(&field), "doubtful");
    assert!(field.folder(field.sandbox.data()).files_holding("zanzibarquux").is_empty());
    field.baton("verify").ok();
}

#[test]
fn a_folder_serves_as_a_remote_and_learns_nothing() {
    let stick = sandbox().home().folder("stick");
    use_remote(stick.path.to_str().unwrap(), |command| command);
    for word in ["gateway", "laptop", "fact/1", "long log"] {
        assert!(stick.files_holding(word).is_empty());
    }
}

#[test]
#[ignore = "needs an S3 server"]
fn a_bucket_serves_as_a_remote_and_its_errors_are_named() {
    let home = machine();
    let s3 = home.sandbox.s3();
    use_remote("s3://notes/team one", |command| s3.admit(command));

    home.baton("sync init s3://notes/other").refused().names("AWS_ACCESS_KEY_ID");
    let start = || s3.admit(home.baton("sync init s3://notes/other"));
    start().env("AWS_SECRET_ACCESS_KEY", "wrong").refused().names("SignatureDoesNotMatch");
    start().ok();
    drop(s3);
    state(&home, "port", "8080");
    home.baton("sync").refused().is("REMOTE_UNAVAILABLE").names("Nothing is lost");
    assert_has!(home.baton("sync status").ok(), "1 entry to send");
    assert_has!(home.baton("status").ok(), "Could not sync with s3://notes/other");
}

#[test]
fn work_reaches_a_clone_on_a_third_machine_through_anothers_stick() {
    let [a, b, c] = [(); 3].map(|()| machine());
    let (share, stick) = (a.folder("share").path, b.folder("stick").path);
    pair(&a, &b, &share);
    b.baton("sync remote add").arg(&stick).ok();
    let invite = b.baton("sync invite").json();
    c.baton("sync join --invite").arg(invite.text("invite")).arg(&stick).ok();

    let shop = a.sandbox.repo("shop");
    let clone = c.sandbox.clone_repo(&shop.path, "elsewhere");
    clone.git("remote remove origin").ok();
    shop.write("cart.rs", "fn total() {}\n");
    shop.commit("Add the cart");
    shop.agent("claude")
        .checkpoint(json!({ "objective": "Sum the cart", "next_action": "Round the total" }));
    exchange(&[&a]);
    exchange(&[&c]);
    assert_lacks!(clone.agent("codex").resume(1000), "Round the total");
    b.baton("sync").ok();
    c.baton("sync").ok();
    assert_has!(clone.agent("codex").resume(1000), "Round the total", "is not in this clone");
}

#[test]
fn a_stick_is_synced_unasked_when_it_appears() {
    let (a, b) = (machine(), machine());
    let (stick, pocket) = (a.sandbox.path("stick"), a.sandbox.path("pocket"));
    pair(&a, &b, &stick);
    state(&a, "port", "8080");
    a.baton("sync").ok();
    fs::rename(&stick, &pocket).unwrap();
    b.baton("sync").refused().names("Plug it in");
    b.baton("sync auto on").ok();
    fs::rename(&pocket, &stick).unwrap();
    eventually("the fact arrives", || values(&b).contains("8080"));
}

#[test]
#[ignore = "needs a small disk"]
fn a_full_or_read_only_remote_says_so_and_loses_nothing() {
    let (a, b) = (machine(), machine());
    let stick = a.sandbox.disk("stick", 1);
    pair(&a, &b, &stick.path);
    exchange(&[&a, &b]);
    state(&b, "host", "gateway");
    b.baton("sync").ok();
    state(&a, "port", "8080");

    stick.remount("ro");
    a.baton("sync").refused().is("REMOTE_UNAVAILABLE").names("read-only");
    assert_has!(values(&a), "gateway");
    stick.remount("rw");
    stick.fill();
    a.baton("sync").refused().is("STORAGE_FULL");
    stick.free();
    exchange(&[&a, &b]);
    assert_has!(values(&b), "8080");
}

#[test]
fn a_backup_is_restored_under_a_connected_agent_and_in_place_of_a_damaged_store() {
    let shop = project();
    let (agent, backup) = (shop.agent("claude"), shop.sandbox.path("backup.tar"));
    agent.save("task", json!("before"));
    assert_has!(shop.baton("backup").arg(&backup).ok(), "Backed up");
    agent.save("task", json!("after"));
    let restore = |flags: &str| shop.baton(&format!("restore {flags}")).arg(&backup);
    restore("").refused().names("--yes");
    restore("--yes").env("CLAUDECODE", "1").refused().is("CAPABILITY_DENIED");
    assert_eq!(agent.state("task"), "after");
    assert_has!(restore("--yes").ok(), "Restored", "replaced-");
    assert_eq!(agent.state("task"), "before");

    stop_with_all_in_one_file(&shop.sandbox);
    fs::write(shop.sandbox.data().join("baton.db"), "no database").unwrap();
    shop.baton("resume").refused().is("STORE_DAMAGED").names("baton restore");
    assert_has!(restore("--yes").ok(), "could not be read");
    assert_eq!(agent.state("task"), "before");
    shop.baton("verify").ok();
}

#[test]
fn erasing_all_versions_takes_those_that_another_device_began() {
    let (first, second) = (machine(), machine());
    pair(&first, &second, &first.sandbox.path("remote"));
    let id = state(&first, "password", "hunter2");
    state(&second, "password", "hunter3");
    exchange(&[&first, &second]);
    first.baton("erase --all-versions --yes").arg(id).ok();
    assert_lacks!(values(&first), "hunter");
}

#[test]
fn a_device_is_renamed_from_either_side_and_both_agree() {
    let (first, second) = (machine(), machine());
    first.baton("sync rename desk").refused().is("NOT_FOUND");
    pair(&first, &second, &first.path.join("stick"));
    let names = |home: &Folder| {
        let listed = home.baton("sync devices").json();
        let mut names = listed.column("devices", "name");
        names.sort_unstable();
        names.join(" ")
    };
    first.baton("sync rename workshop").ok();
    exchange(&[&first, &second]);
    second.baton("sync rename desk --device workshop").ok();
    second.baton("sync rename").arg(" ").refused().is("INVALID_ARGUMENT");
    exchange(&[&second, &first]);
    assert_eq!(names(&first), "desk second");

    first.baton("sync rename laptop --device second").ok();
    second.baton("sync rename tablet").ok();
    exchange(&[&first, &second]);
    first.sandbox.stop();
    assert_eq!([names(&first), names(&second)], ["desk tablet"; 2]);
}

#[test]
fn a_project_can_be_kept_local_from_the_first_sync() {
    let (first, second) = (machine(), machine());
    let (shop, remote) = (first.sandbox.repo("shop"), first.path.join("stick"));
    state(&shop, "password", "zanzibarquux");
    state(&first, "port", "8080");
    let started = shop.baton("sync init --keep-local .").arg(&remote).json();
    second.baton("sync join --invite").arg(started.text("invite")).arg(&remote).ok();
    assert_has!(values(&second), "8080");
    assert!(second.folder(second.sandbox.data()).files_holding("zanzibarquux").is_empty());
}
