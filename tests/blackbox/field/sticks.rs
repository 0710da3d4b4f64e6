//! A stick is known by what is on it, wherever it is mounted.

use std::fs;
use std::path::PathBuf;

use super::*;

fn files(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).unwrap().map(|child| child.unwrap().path());
    let mut all: Vec<_> =
        children.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    all.sort();
    all
}

#[test]
fn a_stick_is_found_under_another_name_even_in_a_sub_folder() {
    let [desk, laptop] = [(); 2].map(|()| sandbox().home());
    let (usual, other) = (desk.sandbox.volume("STICK"), laptop.sandbox.volume("STICK 1"));
    pair(&desk, &laptop, &usual.join("work/baton"));
    state(&desk, "port", "8080");
    desk.baton("sync").ok();

    fs::rename(&usual, &other).unwrap();
    state(&laptop, "host", "gateway");
    assert_has!(laptop.baton("sync").ok(), "now at", "STICK 1/work/baton", "From desk: 1 fact");
    assert_has!(laptop.baton("sync --check").ok(), "STICK 1/work/baton");
    desk.baton("sync").refused().is("REMOTE_UNAVAILABLE");
    assert!(!usual.exists());

    fs::rename(&other, desk.sandbox.volume("NO NAME")).unwrap();
    desk.baton("sync auto on").ok();
    eventually("the fact arrives unasked", || facts(&desk).contains("gateway"));
}

#[test]
fn someone_elses_stick_with_the_same_label_is_left_alone() {
    let [desk, _laptop] = paired();
    let (usual, pocket) = (desk.sandbox.volume("STICK"), desk.sandbox.path("pocket"));
    fs::rename(&usual, &pocket).unwrap();
    let stranger = sandbox().home();
    stranger.baton("sync auto off").ok();
    stranger.baton("sync init").arg(&usual).ok();
    let theirs = files(&usual);

    state(&desk, "port", "8080");
    desk.baton("sync").refused().is("REMOTE_UNAVAILABLE");
    fs::rename(&pocket, desk.sandbox.volume("STICK1")).unwrap();
    assert_has!(desk.baton("sync").ok(), "STICK1", "sent 1 entry");
    assert_eq!(files(&usual), theirs);
}

#[test]
fn one_stick_is_not_taken_for_another_and_one_that_is_away_is_no_error() {
    let [desk, _laptop] = paired();
    let [first, second, dropped] =
        ["STICK", "SPARE", "OLD"].map(|label| desk.sandbox.volume(label));
    desk.baton("sync remote add").arg(&second).ok();
    desk.baton("sync remote add").arg(&dropped).ok();
    desk.baton("sync remote remove").arg(&dropped).ok();
    let untouched = files(&dropped);

    fs::rename(&first, desk.sandbox.path("pocket")).unwrap();
    fs::rename(&second, &first).unwrap();
    state(&desk, "port", "8080");
    let output = desk.baton("sync").output();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
    assert_has!(String::from_utf8_lossy(&output.stdout), "STICK: away.", "SPARE (now at");
    let away = desk.baton("sync").json()["remotes"][0].take();
    assert_eq!((&away["away"], &away["error"]), (&json!(true), &json!(null)));
    let status = desk.baton("sync status").ok();
    assert_has!(status, "STICK: away; synced", "1 entry to send");
    assert_lacks!(status, "Could not sync");
    assert_eq!(files(&dropped), untouched);
}

#[test]
#[ignore = "needs an exFAT image"]
fn a_stick_that_is_really_exfat_carries_everything_under_two_names() {
    let [desk, laptop] = [(); 2].map(|()| sandbox().home());
    let image = desk.sandbox.exfat_image();
    let stick = desk.sandbox.mount_exfat(&image, "STICK");
    pair(&desk, &laptop, &stick.path);
    let secret = state(&desk, "password", "hunter2");
    let log = "a line of a long log\n".repeat(450_000);
    let parked = desk.baton("artefact put").arg(desk.write("build.log", &log)).json();
    desk.baton("sync").ok();
    drop(stick);

    let stick = laptop.sandbox.mount_exfat(&image, "STICK1");
    assert_has!(laptop.baton("sync").ok(), "STICK1", "From desk: 1 fact, 1 artefact");
    assert!(laptop.baton("artefact get").arg(parked.text("artefact_id")).ok() == log);
    laptop.baton("erase --yes").arg(secret).ok();
    laptop.baton("sync").ok();
    drop(stick);

    let _stick = desk.sandbox.mount_exfat(&image, "USB DISK");
    assert_has!(desk.baton("sync --check").ok(), "From laptop: 1 erasure");
    assert_has!(desk.baton("sync status").ok(), "up to date");
    assert_lacks!(facts(&desk), "hunter2");
}
