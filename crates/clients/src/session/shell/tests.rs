use std::path::Path;

use super::{Run, Signs, Status};
use crate::session::tests::describe;

fn events(script: &str, code: i64, output: &str) -> String {
    let run = Run::of(script, Path::new("/shop"));
    let events = run.map(|run| run.events(Status::of_exit(Some(code)), Signs::default(), output));
    events.unwrap_or_default().iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn checks_are_recognised_behind_wrappers_and_task_runners() {
    for check in [
        "cargo +nightly test -p shop",
        "cargo fmt --all --check",
        "RUST_LOG=debug cargo nextest run",
        "go vet ./...",
        "timeout 60 python3.12 -m pytest -x",
        "uv run --with hypothesis pytest",
        ".venv/bin/mypy src",
        "python manage.py test",
        "mise exec -- go test ./...",
        "docker compose exec web bundle exec rspec",
        "npx tsc --noEmit",
        "npm run test:unit",
        "pnpm --filter web check-types",
        "yarn jest cart",
        "node --test",
        "make",
        "make -C app clean lint",
        "./gradlew :app:testDebugUnitTest",
        "bash scripts/run_tests.sh",
        "tests/run",
    ] {
        let script = format!("cd app && {check} 2>&1");
        assert_eq!(events(&script, 0, ""), format!("{check}: Passed"));
        assert_eq!(events(&script, 1, ""), format!("{check}: Failed"));
    }
}

#[test]
fn a_mention_of_a_check_is_not_one() {
    for script in [
        "echo 'cargo test'",
        "gh pr create --body \"$(cat <<'EOF'\ncargo test\nEOF\n)\"",
        "cat <<EOF\nnpm test\nEOF",
        "grep -rn pytest tests/",
        "test -f Makefile",
        "command -v pytest",
        "pytest --version",
        "npm install jest",
        "npm ci",
        "npm run build:watch",
        "uv add pytest",
        "cargo fmt",
        "cargo run -- test",
        "make -n test",
    ] {
        assert_eq!(events(script, 0, ""), "", "{script}");
    }
}

#[test]
fn behind_a_pipe_only_a_known_summary_decides() {
    for (check, output, outcome) in [
        ("go test ./...", "ok  \tshop/a\t0.2s\nFAIL\tshop/b\t0.1s\nFAIL", "Failed"),
        ("go test ./...", "ok  \tshop/a\t(cached)", "Passed"),
        ("go vet ./...", "", "Passed"),
        ("go build ./...", "./a.go:3:1: undefined: b", "Failed"),
        ("cargo test", "test result: ok. 3 passed; 0 failed", "Passed"),
        ("cargo test", "error: could not compile `shop`", "Failed"),
        ("cargo test", "    Finished `test` profile target(s) in 1s", "Unknown"),
        ("cargo clippy", "    Finished `dev` profile target(s) in 1s", "Passed"),
        ("pytest", "==== 1 failed, 4 passed in 0.3s ====", "Failed"),
        ("pytest -q", "Traceback (most recent call last):\n4 passed in 0.3s", "Passed"),
        ("python -m unittest", "Ran 2 tests in 0.1s\n\nOK", "Passed"),
        ("npm test", "Tests:       1 failed, 4 passed, 5 total", "Failed"),
        ("npm test", "      Tests  4 passed (4)", "Passed"),
        ("npm test", "  actual: 180,\n}\n\nNode.js v22.1.0", "Failed"),
        ("npm test", "all good", "Unknown"),
        ("npm test", "", "Unknown"),
        ("make check", "5 passed in 1s\nmake: *** [check] Error 1", "Failed"),
        ("mise run check", "Finished in 9.1s", "Passed"),
        ("mise run check", "Finished in 9.1s\n[lint] ERROR task failed", "Failed"),
        ("rspec", "12 examples, 10 failures", "Failed"),
        ("rspec", "12 examples, 0 failures", "Passed"),
    ] {
        let script = format!("{check} 2>&1 | tail -20");
        assert_eq!(events(&script, 0, output), format!("{check}: {outcome}"), "{output}");
    }
}

#[test]
fn each_check_in_a_script_gets_only_the_outcome_that_is_its_own() {
    let go_passed = "ok  \tshop\t0.1s";
    for (script, code, output, expected) in [
        ("go vet && go test | tail", 0, "FAIL", "go vet: Passed, go test: Failed"),
        ("go vet && go test", 1, "--- FAIL: TestA", "go vet: Passed, go test: Failed"),
        ("tsc && npm test", 2, "", "tsc ; npm test: Failed"),
        ("go test && npm test", 1, go_passed, "go test ; npm test: Failed"),
        ("npm test | tail; go test | tail", 0, go_passed, "npm test: Unknown, go test: Unknown"),
        ("go test | head -1", 0, go_passed, "go test: Unknown"),
        ("go test | head -9", 0, go_passed, "go test: Passed"),
        ("go test | grep ok", 0, go_passed, "go test: Unknown"),
        ("go test | grep FAIL", 1, "", "go test: Unknown"),
        ("go test", 130, go_passed, "go test: Unknown"),
        ("npm test || true", 0, "", "npm test: Unknown"),
        ("npm test; git status", 0, "", "npm test: Unknown"),
        ("git pull && npm test", 1, "", "npm test: Unknown"),
        ("npm test; echo \"exit: $?\"", 0, "exit: 1", "npm test: Failed"),
        ("npm test | tail; echo \"exit: $?\"", 0, "exit: 0", "npm test: Unknown"),
        ("tsc && echo BUILT; ls", 0, "BUILT\nsrc", "tsc: Passed"),
        ("set -o pipefail; npm test | tail", 1, "", "npm test: Failed"),
    ] {
        assert_eq!(events(script, code, output), expected, "{script}");
    }
}

#[test]
fn commits_pushes_and_switches_count_once_confirmed() {
    let commit =
        "git add . && git commit -qm \"$(cat <<'EOF'\nRound prices\n\nRan npm test.\nEOF\n)\"";
    for (script, code, output, expected) in [
        (commit, 0, "", "commit Round prices"),
        (commit, 1, "nothing to commit", ""),
        ("git commit -am x | tail", 0, "[main 1a2b3c4] Round", "commit 1a2b3c4 Round"),
        ("git commit -am x | tail", 0, "nothing to commit", ""),
        ("git push -u origin x", 0, "", "git push -u origin x"),
        ("git push 2>&1 | tail", 0, "To host\n   1a2b3c4..5d6e7f8  x -> x", "git push"),
        ("git push 2>&1 | tail", 0, " ! [rejected]  x -> x", ""),
        ("git push --dry-run", 0, "", ""),
        ("git checkout -q -b retry", 0, "", "switch retry"),
        ("git checkout main", 0, "Switched to branch 'main'", "switch main"),
        ("git checkout README.md", 0, "Updated 1 path from the index", ""),
    ] {
        assert_eq!(events(script, code, output), expected, "{script}");
    }
}

#[test]
fn edits_by_shell_commands_keep_their_place() {
    let patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a.js\n+b\n*** End Patch\nEOF";
    for (script, code, expected) in [
        ("cd src && sed -i '' s/a/b/ a.js", 0, "edit /shop/src/a.js"),
        ("sed -i -e s/a/b/ -e s/c/d/g a.js", 0, "edit /shop/a.js"),
        ("sed -n 1,5p a.js", 0, ""),
        ("mkdir -p src && cat > src/a.js <<EOF\nb\nEOF", 0, "edit /shop/src/a.js"),
        ("git checkout main -- a.js", 0, "edit /shop/a.js"),
        ("rm *.log \"$file\"", 0, ""),
        ("ls > /dev/null", 0, ""),
        (patch, 0, "edit /shop/a.js"),
        (patch, 1, ""),
        ("echo b >> a.js && npm test", 1, "edit /shop/a.js, npm test: Failed"),
        ("npm test && rm a.js", 0, "npm test: Passed, edit /shop/a.js"),
        ("npm test && rm a.js", 1, "npm test: Unknown"),
        ("npm test > out.log; tail out.log", 0, "npm test: Unknown"),
        ("npm test | tee out.log", 0, "npm test: Unknown"),
    ] {
        assert_eq!(events(script, code, ""), expected, "{script}");
    }
}

#[test]
fn what_is_done_in_another_folder_is_not_told_as_done_here() {
    assert_eq!(events("cd ../blog && cargo test", 0, ""), "cargo test (in ../blog): Passed");
    assert_eq!(events("cd /shop/api && cd .. && cargo test", 0, ""), "cargo test: Passed");
    assert_eq!(events("git -C ../blog checkout -b draft", 0, ""), "");
    assert_ne!(events("git -C api checkout -b draft", 0, ""), "");
}
