//! The start hook in a project with many session files and a very large one, and the memory that reading them takes.

use std::thread::sleep;
use std::time::Duration;

use baton_tests::{Caller, Chat, Folder, Json, Sandbox, assert_has, eventually, json};

use crate::measure::{Timings, daemon_mib, mib, verdict};

const FILES: u32 = 2000;
const LARGE_BYTES: u64 = 200_000_000;
const ROUNDS: usize = 200;
const TARGET_FIRST_MS: f64 = 500.0;
const TARGET_MS_OVER_GIT: f64 = 25.0;
const TARGET_MIB: f64 = 32.0;

pub fn run(sandbox: &Sandbox) {
    let repo = sandbox.clone_of_baton();
    sandbox.baton("setup claude --yes").ok();
    for number in 0..FILES {
        let chat = repo.chat(number);
        chat.minutes_ago(i64::from(FILES - number) * 10);
        (0..3).for_each(|turn| play_turn(&chat, turn, 10_000));
    }
    let large = repo.chat(FILES);
    for turn in 0.. {
        play_turn(&large, turn, 100_000);
        if large.file.metadata().is_ok_and(|file| file.len() > LARGE_BYTES) {
            break;
        }
    }
    large.asks("Make the uploader retry on 503").edits("upload.rs").hits_rate_limit();
    // Git reads again any file that is as new as its index, which would flatter the comparison.
    sleep(Duration::from_millis(1100));
    repo.git("status").ok();

    let [mut first, mut git, mut start] = [(); 3].map(|()| Timings::default());
    let start_hook =
        |round: usize| assert_has!(repo.start_of("codex", &round.to_string()), "retry on 503");
    // Starting the daemon is part of the first time.
    first.time(|| start_hook(0));
    eventually("all is read", || is_all_read(&repo));
    let pid = sandbox.status().number("pid");
    let peak = mib(&format!("/proc/{pid}/status"), "VmHWM");
    for round in 1..=ROUNDS {
        git.time(|| repo.git("status").ok());
        start.time(|| start_hook(round));
    }
    let without = Sandbox::new(sandbox.binary());
    without.clone_of_baton().start_of("codex", "0");
    let added = peak - daemon_mib(&without);

    println!("{FILES} session files and one of {} MB", LARGE_BYTES / 1_000_000);
    println!("  git status  {git}\n  start       {start}");
    let (first, over) = (first.percentile(50), start.percentile(50) - git.percentile(50));
    println!(
        "The first start takes {first:.0} ms; under {TARGET_FIRST_MS} ms: {}",
        verdict(first < TARGET_FIRST_MS)
    );
    let met = verdict(over < TARGET_MS_OVER_GIT);
    println!("Later ones are {over:.1} ms over git status; under {TARGET_MS_OVER_GIT} ms: {met}");
    println!(
        "Reading adds {added:.1} MiB at its peak; under {TARGET_MIB} MiB: {}",
        verdict(added < TARGET_MIB)
    );
}

fn play_turn(chat: &Chat, turn: u32, output_bytes: usize) {
    let output =
        "A line of a tool's output, as a build would print it.\n".repeat(output_bytes / 54);
    let file = chat.folder.path.join(format!("src/table_{turn}.rs"));
    chat.asks(&format!(
        "Convert table number {turn} of the ledger, and keep its indexes as they are"
    ));
    chat.says("Reading the schema first.").runs("cat schema.sql", 0, &output);
    chat.uses(
        "Edit",
        json!({ "file_path": file, "old_string": "a", "new_string": "b" }),
        "Edited",
        false,
    );
    chat.runs("cargo test", 0, "test result: ok. 3 passed")
        .finishes("The table is converted, and its tests pass.");
}

fn is_all_read(repo: &Folder) -> bool {
    sleep(Duration::from_millis(500));
    let list = repo.call("list_conversations", json!({ "limit": 1 }));
    let newest = json!({ "conversation_id": list["conversations"][0]["conversation_id"] });
    list.number("left_out") == u64::from(FILES)
        && repo.call("get_conversation", newest)["trace"]["is_partial"] == false
}
