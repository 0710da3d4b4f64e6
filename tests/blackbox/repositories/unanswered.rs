//! When git is late or refuses, there is still a brief, and it says what was not checked and why.

use super::*;

/// Runs the start hook, which gives up after `milliseconds`.
fn start_hook(folder: &Folder, milliseconds: u32) -> String {
    let payload = json!({ "session_id": folder.path.file_name().unwrap().to_str(), "cwd": folder.path, "source": "startup" });
    folder
        .baton(&format!("hook codex start --timeout {milliseconds}"))
        .stdin(payload.to_string())
        .ok()
}

#[test]
fn the_start_hook_gives_a_brief_even_if_git_never_answers() {
    let repo = project();
    leave_work_with(&repo, citing(&format!("commit:{}", repo.commit("Done"))));
    // A clone that Baton has never seen must be recognised without git too.
    let clone = repo.sandbox.clone_repo(&repo.path, "clone");
    repo.sandbox.stop();
    let path = repo.sandbox.path_with_git_wrapper("exec sleep 60");
    let _daemon = repo.baton("serve").env("PATH", path).serving();

    // The clone's questions to git would together take longer than this. A third of it is left for the brief, which
    // is enough on a loaded machine.
    let briefs = std::thread::scope(|threads| {
        [&repo, &clone]
            .map(|folder| threads.spawn(|| start_hook(folder, 21_000)))
            .map(|it| it.join().unwrap())
    });
    for told in briefs {
        assert_has!(
            told,
            OBJECTIVE,
            "Not checked",
            "git did not answer in time",
            "not checked] Did it"
        );
        assert_lacks!(told, AS_LEFT, "not found");
    }
}

#[test]
fn the_start_hook_runs_git_status_once() {
    let repo = crate::conversations::connected();
    leave_work(&repo);
    repo.chat(1).asks("Version the endpoints, and test them").edits("api.rs").hits_rate_limit();
    repo.sandbox.stop();
    let log = repo.sandbox.path("git.log");
    let path = repo.sandbox.path_with_git_wrapper(&format!("echo \"$@\" >> '{}'", log.display()));
    let _daemon = repo.baton("serve").env("PATH", path).serving();

    assert_has!(start_hook(&repo, 100_000), "api.rs");
    assert_eq!(std::fs::read_to_string(log).unwrap().matches(" status ").count(), 1);
}

#[test]
fn a_repository_that_another_user_owns_is_named_as_the_cause() {
    let repo = project();
    let commit = format!("commit:{}", repo.commit("Done"));
    leave_work_with(&repo, citing(&commit));
    assert_lacks!(repo.baton("doctor").ok(), "safe.directory");
    repo.sandbox.stop();
    git(&repo, "config --global --unset safe.directory");
    let path = repo.sandbox.path_with_git_wrapper("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1");
    let _daemon = repo.baton("serve").env("PATH", &path).serving();

    let told = brief(&repo);
    assert_has!(told, "Not checked", "safe.directory", "not checked] Did it");
    assert_lacks!(told, "not found", AS_LEFT);
    assert_eq!(leave_work_with(&repo, citing(&commit))["evidence"][0]["mark"], "not checked");
    let fix = format!("git config --global --add safe.directory {}", repo.path.display());
    assert_has!(repo.baton("doctor").env("PATH", &path).ok(), fix);
}
