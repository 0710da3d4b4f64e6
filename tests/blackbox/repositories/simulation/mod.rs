//! Random git histories between a checkpoint and a resume. Every statement of each brief is held against an oracle
//! that shares no code with Baton: it walks the files and parses git's raw objects itself.
//!
//! `BATON_SEEDS=2000` runs seeds 0 to 1999, and `BATON_SEEDS=17..18` one of them. With `--nocapture`, it prints how
//! often each kind of statement was checked.

mod objects;
mod oracle;
mod steps;
mod view;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use self::objects::Objects;
use self::oracle::Oracle;
use self::steps::Player;
use self::view::View;
use crate::prelude::*;

const SEEDS_IN_CI: u64 = 36;
/// Each seed adds a workspace, and a new daemon now and then keeps the later seeds as cheap as the first.
const SEEDS_PER_DAEMON: u64 = 50;
/// The least time after which Baton stops waiting for something: the snapshot at a checkpoint.
const SHORTEST_PATIENCE: Duration = Duration::from_secs(2);

fn seeds() -> Range<u64> {
    let Ok(wanted) = std::env::var("BATON_SEEDS") else { return 0..SEEDS_IN_CI };
    let (first, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_random_history_makes_the_brief_say_anything_false() {
    let (seeds, mut checked, mut failures) = (seeds(), BTreeMap::new(), Vec::new());
    for first in seeds.clone().step_by(SEEDS_PER_DAEMON as usize) {
        let sandbox = sandbox();
        let agent = sandbox.home().agent("claude");
        for seed in first..seeds.end.min(first + SEEDS_PER_DAEMON) {
            match play(&sandbox, &agent, seed) {
                Ok(kinds) => {
                    kinds.into_iter().for_each(|kind| *checked.entry(kind).or_insert(0) += 1)
                }
                Err(report) => failures.push(format!("Seed {seed}: {report}")),
            }
        }
    }
    println!("Statements checked in seeds {seeds:?}: {checked:#?}");
    assert!(failures.is_empty(), "{} seed(s) failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

/// Gives the kind of each statement in the seed's brief, or a report of the first that is false or unknown.
fn play(sandbox: &Sandbox, agent: &Mcp, seed: u64) -> Result<Vec<&'static str>, String> {
    let mut player = Player::new(sandbox.home().folder(seed.to_string()), seed);
    player.work();
    let then = View::of(&player.repo);
    let (touched, cited_file) = (player.some_files(), player.any_file());
    let evidence =
        then.head.iter().map(|id| format!("commit:{id:.12}")).chain([format!("file:{cited_file}")]);
    let done =
        Vec::from_iter(evidence.map(|cited| json!({ "text": "Did it", "evidence": [cited] })));
    let began = Instant::now();
    agent.checkpoint(json!({
        "workspace": player.repo.path, "objective": "Simulate", "pending_work": ["Go on"],
        "files_touched": touched, "completed_work": done,
    }));
    let checkpoint_took = began.elapsed();
    player.log.push("CHECKPOINT".to_owned());

    player.meddle();
    let here = player.choose_checkout();
    let began = Instant::now();
    let brief = agent.call("resume", json!({ "workspace": here.path, "token_budget": 4000 }));
    let was_slow = checkpoint_took.max(began.elapsed()) >= SHORTEST_PATIENCE;
    let brief = brief.as_str().unwrap();
    let origin = Some(&player.repo).filter(|repo| repo.path != here.path);
    let oracle = Oracle {
        then,
        was_slow,
        now: View::of(&here),
        origin: origin.map(|repo| (repo.path.clone(), repo.path.exists().then(|| View::of(repo)))),
        objects: Objects::of(&here),
        has_unwatched_files: player.has_unwatched_files,
    };
    let verdict = oracle.judge(brief);
    std::fs::remove_dir_all(&player.top.path).unwrap();
    verdict.map_err(|fault| format!("{fault}\n{brief}\n{}", player.log.join("; ")))
}
