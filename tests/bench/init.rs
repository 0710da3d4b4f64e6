//! What INIT costs over stdio MCP, and what watching costs while nothing changes.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use baton_tests::{Caller, Folder, Json, Sandbox, assert_has, eventually, json};

use crate::measure::{Timings, daemon_mib, processor_time, verdict};

const TEMPLATE_MS: f64 = 20.0;
const FILES: usize = 100_000;
const TIMES_GIT: f64 = 1.5;
const WORKSPACES: usize = 50;
const IDLE: Duration = Duration::from_secs(30);
const IDLE_PERCENT: f64 = 0.1;
/// Long enough for the watcher to finish its first checks.
const SETTLE: Duration = Duration::from_secs(5);

pub fn run(sandbox: &Sandbox) {
    sandbox.configure("port = 0\n[init]\ndisk_limit_percent = 100\n");
    let (template, _) = rounds(&furnished(sandbox.repo("template")), 100);
    let met = verdict(template.percentile(50) < TEMPLATE_MS);
    println!("The template          {template}   under {TEMPLATE_MS}: {met}");

    let large = furnished(sandbox.repo("large"));
    for number in 0..FILES {
        large.write(&format!("src/{}/{}/{number}.rs", number / 1000, number / 20 % 50), "");
    }
    large.commit("Grow");
    let (init, git) = rounds(&large, 15);
    let allowed = TIMES_GIT * git.percentile(50) + TEMPLATE_MS;
    let met = verdict(init.percentile(50) <= allowed);
    println!("{FILES} files          {init}   at most {allowed:.1}: {met}");
    println!("  git ls-files -co    {git}");

    sandbox.stop();
    idle(&Sandbox::new(sandbox.binary()));
}

/// The public template where the corpus is at hand, and otherwise the files that Baton creates.
fn furnished(folder: Folder) -> Folder {
    let template = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared/corpus/workspaces/continuity-template/.");
    if template.is_dir() {
        folder.run("cp", "-R --no-preserve=mode").arg(template).arg(".").ok();
    } else {
        folder.baton("init --adopt").ok();
    }
    folder
}

/// INIT and git take turns, so that other load on the machine falls on them alike.
fn rounds(repo: &Folder, count: usize) -> (Timings, Timings) {
    let agent = repo.agent("claude");
    let check = || agent.call("workspace_init", json!({ "check": true }));
    assert_has!(check(), "Status: READY");
    sleep(SETTLE);
    let [mut init, mut git] = <[Timings; 2]>::default();
    for _ in 0..count {
        let listing = repo.git("ls-files -co --exclude-standard");
        git.time(|| listing.ok());
        init.time(check);
    }
    (init, git)
}

fn idle(sandbox: &Sandbox) {
    sandbox.configure("port = 0\n[init]\ndisk_limit_percent = 100\n");
    let mut last = sandbox.home();
    for number in 0..WORKSPACES {
        last = furnished(sandbox.repo(&format!("projects/{number}")));
    }
    let added = sandbox.baton("workspace add projects").json();
    assert_eq!(added.list("watched").len(), WORKSPACES + 1);
    sleep(SETTLE * 2);

    let pid = sandbox.status().number("pid");
    let before = processor_time(pid);
    sleep(IDLE);
    let percent = processor_time(pid).saturating_sub(before).div_duration_f64(IDLE) * 100.0;
    println!(
        "{WORKSPACES} watched, idle      {percent:.4}% of a core, {:.1} MiB   under {IDLE_PERCENT}%: {}",
        daemon_mib(sandbox),
        verdict(percent < IDLE_PERCENT)
    );

    let mut noticed = Timings::default();
    fs::remove_file(last.path.join("SOUL.md")).expect("the template has SOUL.md");
    noticed.time(|| {
        eventually("it is blocked", || sandbox.baton("workspace list").ok().contains("BLOCKED"));
    });
    println!("A removed file shows after {:.0} ms", noticed.percentile(50));
}
