//! Every copy that Baton made outside its store is either deleted by an erasure, or reported in its reply.

use std::path::PathBuf;

use crate::prelude::*;

const WORD: &str = "xylophonic";

fn state(home: &Folder, key: &str) -> String {
    let fact = json!({ "entity": "api", "key": key, "value": WORD });
    home.call("store_fact", fact).text("fact_id").to_owned()
}

fn erase(home: &Folder, id: &str) -> Vec<PathBuf> {
    let mut erased = home.baton("erase --yes").arg(id).json();
    serde_json::from_value(erased["not_reached"]["files"].take()).unwrap()
}

#[test]
fn copies_from_before_a_restore_are_named_for_what_came_back_after_it() {
    let home = sandbox().home();
    let [early, export] = ["early.tar", "all.jsonl"].map(|name| home.path.join(name));
    home.baton("sync auto off").ok();
    home.baton("sync init").arg(home.path.join("stick")).ok();
    home.baton("backup").arg(&early).ok();
    let lost = state(&home, "lost");
    home.baton("sync").ok();
    home.baton("export").arg(&export).ok();
    let aside = PathBuf::from(home.baton("restore --yes").arg(&early).json().text("set_aside"));

    let [since, ..] = ["a", "b", "c", "d"].map(|key| state(&home, key));
    home.baton("sync").ok();
    let named = erase(&home, &lost);
    assert!(named.contains(&aside) && named.contains(&export), "{named:?}");
    assert_eq!(erase(&home, &since), [""; 0].map(PathBuf::from));
}

#[test]
fn the_backup_that_a_new_machine_was_restored_from_is_named() {
    let [old, new] = [(); 2].map(|()| sandbox().home());
    let (fact, backup) = (state(&old, "pin"), old.path.join("backup.tar"));
    old.baton("backup").arg(&backup).ok();
    new.baton("restore --yes").arg(&backup).ok();
    assert_eq!(erase(&new, &fact), [backup]);
}

#[test]
fn a_saved_envelope_and_a_saved_artefact_are_named() {
    let repo = project();
    let claude = repo.agent("claude");
    claude.save("login", json!({ "note": WORD }));
    let handoff =
        claude.call("create_handoff", json!({ "session_id": "login", "target_agent": "codex" }));
    let [envelope, log] = ["envelope.json", "build.log"].map(|name| repo.path.join(name));
    repo.baton("handoff save").arg(handoff.text("handoff_id")).arg(&envelope).ok();
    let parked = repo.baton("artefact put").stdin(WORD).json();
    repo.baton("artefact get").arg(parked.text("artefact_id")).arg("-o").arg(&log).ok();

    assert_eq!(erase(&repo, "login"), [envelope]);
    assert_eq!(erase(&repo, parked.text("artefact_id")), [log]);
}

/// A named pipe replaces one blob, so that the backup blocks on it and stays unfinished for as long as the test needs.
#[cfg(unix)]
#[test]
fn a_backup_that_is_being_written_is_named_and_one_that_was_killed_is_removed() {
    let home = sandbox().home();
    let (shelf, facts) = (home.folder("shelf"), ["pin", "code"].map(|key| state(&home, key)));
    let parked = home.baton("artefact put").stdin("a log").json();
    let blob = home.sandbox.data().join("blobs").join(&parked.text("artefact_id")["art_".len()..]);
    std::fs::remove_file(&blob).unwrap();
    home.run("mkfifo", "-m 600").arg(&blob).ok();

    let (backup, person) = (shelf.path.join("backup.tar"), home.sandbox.socket(None));
    person.send("1", "backup", &json!({ "path": backup })).unwrap();
    let plan = json!({ "id": facts[0], "dry_run": true });
    eventually("it is named", || {
        home.call("erase", plan.clone())["not_reached"]["files"] == json!([backup])
    });

    home.sandbox.kill();
    std::fs::remove_file(&blob).unwrap();
    // Simulate the temporary file that a killed backup leaves on a file system without `O_TMPFILE`.
    shelf.write(".baton-partial-a1b2c3", WORD);
    assert_eq!(erase(&home, &facts[1]), [""; 0].map(PathBuf::from));
    assert_eq!(shelf.path.read_dir().unwrap().count(), 0);
}

#[test]
fn other_facts_that_hold_the_text_are_named() {
    let home = sandbox().home();
    let store = |entity: &str, key: &str, value: &str| {
        let fact = json!({ "entity": entity, "key": key, "value": value });
        home.call("store_fact", fact).text("fact_id").to_owned()
    };
    let value = "the staging vault opens with xylophonic marmalade";
    let erased = store("api", "vault", value);
    let reworded = store("api", "safe", "The staging vault opens with marmalade, xylophonic");
    let quoting = store("notes", "monday", &format!("Remember: {value}."));
    store("api", "colour", "the staging vault is green");
    eventually("the near-duplicate is found", || {
        let queue = home.call("review_list", json!({ "kind": "near_duplicate" }));
        queue.to_string().contains(&reworded)
    });

    home.baton("erase").arg(&erased).refused().names(&reworded).names(&quoting);
    let report = home.baton("erase --yes").arg(&erased).ok();
    assert_has!(report, format!("Not erased: {reworded} (api · safe"), quoting);
    assert_lacks!(report, "colour");
}
