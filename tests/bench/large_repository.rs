//! The start hook in a repository of 100,000 files, with its real timeout. It must give a brief every time.

use baton_tests::{Caller, Folder, Sandbox, json};

use crate::measure::{Timings, verdict};

const FILES: usize = 100_000;
const FILES_PER_FOLDER: usize = 100;
const ROUNDS: usize = 20;
const OBJECTIVE: &str = "Migrate the cart";

pub fn run(sandbox: &Sandbox) {
    let repo = sandbox.repo("large");
    for number in 0..FILES {
        repo.write(
            &format!("src/{}/{number}.rs", number / FILES_PER_FOLDER),
            format!("// {number}\n").repeat(20),
        );
    }
    repo.git("add --all").ok();
    repo.git("-c gc.auto=0 commit --quiet --message Everything").ok();
    repo.write("src/0/0.rs", "// Edited\n");
    repo.agent("codex").checkpoint(json!({ "objective": OBJECTIVE, "pending_work": ["Test it"] }));

    println!("{FILES} files, {ROUNDS} starts each");
    repo.git("status").ok();
    measure(&repo, "index up to date", || ());
    // As after a copy or a restore from backup: git must read every file, and Baton never updates the index.
    repo.run("find", "src -type f -exec touch -d 2020-01-01 {} +").ok();
    measure(&repo, "every file touched", || ());
    measure(&repo, "the same, no daemon", || sandbox.stop());
    sandbox.stop();
    let _daemon =
        repo.baton("serve").env("PATH", sandbox.path_with_git_wrapper("sleep 2")).serving();
    measure(&repo, "each git 2 s slower", || ());
}

fn measure(repo: &Folder, situation: &str, prepare: impl Fn()) {
    let (mut git, mut hook, mut briefs, mut checked) =
        (Timings::default(), Timings::default(), 0, 0);
    git.time(|| repo.git("--no-optional-locks status").ok());
    for round in 0..ROUNDS {
        prepare();
        let payload = json!({ "session_id": format!("{situation} {round}"), "cwd": repo.path });
        let printed = hook.time(|| repo.baton("hook claude start").stdin(payload.to_string()).ok());
        briefs += usize::from(printed.contains(OBJECTIVE));
        checked += usize::from(printed.contains("the tree is as it was left"));
    }
    println!("{situation}: git status takes {:.0} ms; the hook {hook}", git.percentile(50));
    println!(
        "  {briefs} of {ROUNDS} gave a brief, {checked} of them checked: {}",
        verdict(briefs == ROUNDS)
    );
}
