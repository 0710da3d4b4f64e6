//! Where the store is does not depend on where a client happens to start Baton.

use crate::prelude::*;

fn is_untouched(repo: &Folder) -> bool {
    repo.git("status --porcelain --ignored").ok().is_empty()
}

#[test]
fn every_spelling_of_the_home_folder_names_one_store() {
    let repo = project();
    repo.baton("memory add shop port 8080").ok();
    std::os::unix::fs::symlink(repo.sandbox.data(), repo.sandbox.home().path.join("data")).unwrap();

    for home in ["~/data", "$HOME/data", "${HOME}/data", "%USERPROFILE%\\data", "${userHome}/data"]
    {
        let agent = || repo.baton("mcp --agent claude");
        for command in [agent().env("BATON_HOME", home), agent().arg("--home").arg(home)] {
            let facts =
                command.mcp(Era::Handshake).call("query_facts", json!({ "entity": "shop" }));
            assert_has!(facts, "8080");
        }
    }
    assert!(is_untouched(&repo));
}

#[test]
fn a_relative_data_folder_is_refused_unless_a_person_plainly_typed_it() {
    let repo = project();
    for home in ["data", "./data", "$XDG_DATA_HOME/baton", "~nobody/data"] {
        repo.baton("mcp --agent claude").env("BATON_HOME", home).refused().names("BATON_HOME");
        repo.baton("mcp --agent claude --home").arg(home).refused().names("--home");
        repo.baton("resume").env("BATON_HOME", home).env("CLAUDECODE", "1").refused();
        repo.baton("hook claude start").env("BATON_HOME", home).stdin("{}").ok();
    }
    repo.baton("resume").env("BATON_HOME", "data").refused().names("absolute path");
    repo.baton("resume --home ${DATA}/baton").refused().names("absolute path");
    assert!(is_untouched(&repo));

    let beside = repo.folder(repo.sandbox.path(""));
    let pid = repo.sandbox.status()["pid"].take();
    assert_eq!(beside.baton("status --home data").json()["pid"], pid);
    assert_eq!(beside.baton("status").env("BATON_HOME", "./data").json()["pid"], pid);
}

#[test]
fn the_model_folder_is_read_in_the_same_way() {
    let repo = project();
    let status = |folder: &str| {
        repo.sandbox.stop();
        repo.baton("call status {}").env("BATON_MODEL_DIR", folder).ok()
    };
    assert_has!(status("~/model"), repo.sandbox.home().path.join("model").to_str().unwrap());
    assert_has!(status("model"), "BATON_MODEL_DIR", "absolute path");
    repo.baton("model fetch").env("BATON_MODEL_DIR", "$MODELS/x").refused().names("absolute path");
    assert!(is_untouched(&repo));
}
