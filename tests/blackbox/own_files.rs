//! When Baton edits the person's files, it loses none of their lines and leaves no copy of a secret behind.

use std::fs;

use crate::init::{furnished, machine};
use crate::prelude::*;

fn token() -> String {
    format!("ghp_{}", "Zq8vN3xK1mT7cR5yH2bL9wD4fG6jP0sA1eUo")
}

#[test]
fn a_note_that_mentions_the_markers_loses_nothing() {
    let repo = furnished(machine().repo("ledger"));
    let note = "\n## Notes\n\nBaton owns what is between `<!-- baton:begin -->`\n\nCall the auditor.\n\nand `<!-- baton:end -->`.\n";
    let state = repo.read("STATE.md") + note;
    repo.write("STATE.md", &state);
    repo.baton("init").ok();
    assert!(repo.read("STATE.md").starts_with(&state), "{}", repo.read("STATE.md"));

    repo.write(
        "STATE.md",
        repo.read("STATE.md").replace("\nBlockers: ", "\nTyped inside the block\nBlockers: "),
    );
    repo.baton("init").ok();
    assert_has!(repo.read("STATE.md"), note, "Typed inside the block");
}

#[test]
fn a_secret_in_the_state_is_copied_nowhere() {
    let repo = furnished(machine().repo("ledger"));
    let state = repo
        .read("STATE.md")
        .replace("Close the books", &format!("Close the books with {}", token()));
    repo.write("STATE.md", format!("{state}\n## Notes\n\nAlso {}\n", token()));
    repo.baton("init").ok();
    let again = repo.baton("init").ok();
    assert_has!(again, "STATE.md holds what looks like a secret");
    assert_lacks!(again, "Drift");
    assert_eq!(repo.files_holding(&token()), [repo.path.join("STATE.md")]);
    assert_eq!(fs::read_dir(repo.path.join("snapshots")).unwrap().count(), 1);
}

#[test]
fn a_secret_in_an_earlier_copy_is_reported_until_it_is_gone() {
    let repo = furnished(machine().repo("ledger"));
    let copy = repo.write("snapshots/2026-01-05T09-00-00.md", format!("# State\n\n{}\n", token()));
    repo.baton("init").ok();
    let report = repo.baton("init").ok();
    assert_has!(report, "snapshots/2026-01-05T09-00-00.md holds what looks like a secret");
    assert_lacks!(report, token());
    fs::remove_file(copy).unwrap();
    assert_lacks!(repo.baton("init").ok(), "secret");
}

/// A limit on file size kills set-up in the middle of a write, as Ctrl-C could, but at a predictable moment.
#[test]
#[cfg(target_os = "linux")]
fn set_up_that_is_killed_leaves_no_copy_of_a_configuration() {
    let home = sandbox().home();
    let settings = json!({ "token": token(), "history": "x".repeat(60_000) }).to_string();
    let file = home.write(".claude.json", &settings);
    for blocks in [40, 118] {
        let script = format!("ulimit -f {blocks}; exec \"$0\" setup claude --yes");
        assert!(
            !home.run("sh", "-c").arg(script).arg(home.sandbox.binary()).output().status.success()
        );
        assert_eq!(home.files_holding(&token()), std::slice::from_ref(&file));
        assert_eq!(home.read(".claude.json"), settings);
        let copies = home.folder("../data").files_holding(&token());
        assert!(
            copies.iter().all(|copy| fs::read(copy).unwrap().len() >= settings.len()),
            "{copies:?}"
        );
    }
}
