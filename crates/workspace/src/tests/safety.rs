//! Baton runs no program that a repository names. Each test configures a "trap": a program that leaves a marker file.
//! Baton must not run it, and ordinary git then must, which shows that the trap works.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::Project;
use crate::{MadeIn, TreeState};

impl Project {
    fn trap_at(&self, path: &str) -> String {
        self.write(path, &format!("#!/bin/sh\ntouch '{}/marker'\nexit 1\n", self.home().display()));
        let program = self.root.join(path);
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        program.to_str().unwrap().to_owned()
    }

    fn trap(&self) -> String {
        self.trap_at("../trap")
    }

    /// Makes git read the file again to learn whether it changed.
    fn age(&self, path: &str) {
        let file = File::options().write(true).open(self.root.join(path)).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(1000)).unwrap();
    }

    fn assert_sprung_only_by(&self, git_line: &str, since: &TreeState) {
        let marker = self.home().join("marker");
        let checkout = self.checkout();
        assert!(checkout.tree_state(&[]).from_git);
        checkout.identity();
        checkout.drift(since, MadeIn::ThisCheckout);
        checkout.find_commits(&[since.commit.as_deref().unwrap()]);
        assert!(!marker.exists(), "Baton ran the repository's program");
        self.command().args(git_line.split(' ')).output().unwrap();
        assert!(marker.exists(), "the trap does not work");
    }
}

#[test]
fn monitors_and_hooks_do_not_run_and_the_index_is_not_written() {
    for as_hook in [false, true] {
        let project = Project::new();
        let state = project.state(&[]);
        match as_hook {
            true => project.trap_at(".git/hooks/post-index-change"),
            false => project.git_with(&["config", "core.fsmonitor", &project.trap()]),
        };
        project.age("a.txt");
        let index = || fs::read(project.root.join(".git/index")).unwrap();
        let before = index();
        project.state(&[]);
        assert_eq!(index(), before);
        project.assert_sprung_only_by("status", &state);
    }
}

#[test]
fn filters_do_not_run_wherever_and_whenever_they_are_configured() {
    for file in [".git/config", ".git/config.worktree", ".git/included", ".git/conditional"] {
        for (driver, kind) in [("x", "clean"), ("Odd=na.me", "process")] {
            let project = Project::new();
            project.git("config extensions.worktreeConfig true");
            project.git("config include.path included");
            project.git("config includeIf.onbranch:side.path conditional");
            project.write(".git/info/attributes", &format!("* filter={driver}"));
            // Asked twice, the configuration is remembered.
            project.state(&[]);
            let state = project.state(&[]);
            project.git(&format!("config -f {file} filter.{driver}.{kind} {}", project.trap()));
            project.git(&format!("config -f {file} filter.{driver}.required true"));
            project.age("a.txt");
            project.state(&[]);
            project.git("update-ref refs/heads/side HEAD");
            project.git("symbolic-ref HEAD refs/heads/side");
            project.assert_sprung_only_by("status", &state);
        }
    }
}

#[test]
fn a_submodules_filter_does_not_run() {
    let (project, library) = (Project::new(), Project::new());
    project.git(&format!("submodule add {} lib", library.root.display()));
    project.commit("b", "Add the library");
    let state = project.state(&[]);
    project.git("config submodule.lib.ignore none");
    project.git("config status.submoduleSummary true");
    project.git(&format!("-C lib config filter.x.clean {}", project.trap()));
    project.write(".git/modules/lib/info/attributes", "* filter=x");
    project.age("lib/a.txt");
    project.assert_sprung_only_by("status", &state);
}

#[test]
fn signatures_are_not_checked_and_nothing_is_paged() {
    let project = Project::new();
    project.write("a.txt", "draft");
    let state = project.state(&[]);
    project.commit("a.txt", "Signed");
    let signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n";
    project.write("../signed", &project.git("cat-file commit HEAD").replacen("\n\n", signature, 1));
    let signed = project.git("hash-object -t commit -w ../signed");
    project.git(&format!("update-ref HEAD {signed}"));
    project.git("config log.showSignature true");
    for key in ["gpg.program", "core.pager", "pager.status", "diff.external"] {
        project.git_with(&["config", key, &project.trap()]);
    }
    assert_eq!(project.since(&state)[0], r#"1 later commit: "Signed"."#);
    project.assert_sprung_only_by("log", &state);
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let origin = Project::new();
    origin.git("config uploadpack.allowFilter true");
    let copy = origin.cloned("--filter=blob:none");
    let later = origin.commit("b", "Later");
    copy.git_with(&["config", "remote.origin.uploadpack", &copy.trap()]);
    copy.assert_sprung_only_by(&format!("show {later}"), &origin.state(&[]));
}

#[test]
fn a_configured_worktree_does_not_redirect_git() {
    let project = Project::new();
    project.write("../other/secret", "x");
    project.git("config core.worktree ../../other");
    let state = project.state(&[]);
    assert_eq!((state.from_git, state.files), (true, vec![]));
}

/// Whether this is the run of `test` that has `variables` set. If not, makes that run.
fn is_run_with(test: &str, variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("BATON_TEST_RERUN").is_some() {
        return true;
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .arg(test)
        .env("BATON_TEST_RERUN", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}

#[test]
fn inherited_variables_do_not_redirect_git() {
    let variables = [("GIT_DIR", "absent"), ("GIT_INDEX_FILE", "absent")];
    if is_run_with("inherited_variables_do_not_redirect_git", &variables) {
        let state = Project::new().state(&[]);
        assert_eq!((state.from_git, state.files), (true, vec![]));
    }
}

#[test]
fn without_git_installed_touched_files_are_still_recorded() {
    if is_run_with("without_git_installed", &[("PATH", "/nonexistent")]) {
        let project = Project::plain();
        project.write(".git/HEAD", "ref: refs/heads/main\n");
        project.write("a", "x");
        let state = project.state(&["a"]);
        assert_eq!((state.from_git, state.files.len()), (false, 1));
        assert_eq!(
            project.since(&state),
            [
                "Not checked: commits and other files, because git gave no answer for the checkpoint."
            ]
        );
        assert_eq!(project.checkout().identity().name, "api");
    }
}

#[test]
fn a_git_that_never_answers_is_given_up_on() {
    let project = Project::new();
    let state = project.state(&[]);
    project.remove(".git/index");
    let pipe = project.root.join(".git/index");
    assert!(Command::new("mkfifo").arg(pipe).status().unwrap().success());
    let checkout = project.checkout().until(Some(Instant::now() + Duration::from_millis(300)));
    assert_eq!(
        checkout.drift(&state, MadeIn::ThisCheckout).sentences(),
        ["Not checked: commits and other files, because git did not answer in time."]
    );
}
