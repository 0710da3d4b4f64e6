//! The largest artefact in and out, against `cp` plus `sync`, and the memory that it takes.

use std::fs::{self, File};
use std::io::Read;

use baton_tests::{Json, Sandbox};

use crate::measure::{Timings, daemon_mib, mib, verdict};

const SIZE: u64 = 1 << 30;
const ROUNDS: usize = 3;
const TARGET_MIB: f64 = 32.0;
const TARGET_SPEED: f64 = 0.5;

pub fn run(sandbox: &Sandbox) {
    let project = sandbox.home().folder("project");
    let mut random = File::open("/dev/urandom").expect("random bytes").take(SIZE);
    let mut input = File::create(project.path.join("in")).expect("a scratch file");
    std::io::copy(&mut random, &mut input).and_then(|_| input.sync_all()).expect("room for 1 GiB");
    project.baton("artefact put").stdin("warm up").ok();
    let idle = daemon_mib(sandbox);

    let (mut copy, mut put, mut get) = <(Timings, Timings, Timings)>::default();
    let remove_output = || fs::remove_file(project.path.join("out")).expect("the output");
    let mut command_peak = 0.0f64;
    // GNU time, since a process that has ended has no `/proc` to read.
    let mut baton = |words: &str| {
        let printed = project.run("time", "-f %M -o peak").arg(sandbox.binary());
        let printed = words.split(' ').fold(printed, |command, word| command.arg(word)).ok();
        let kib: f64 = project.read("peak").trim().parse().expect("a size from GNU time");
        command_peak = command_peak.max(kib / 1024.0);
        printed
    };
    for _ in 0..ROUNDS {
        copy.time(|| (project.run("cp", "in out").ok(), project.run("sync", "out").ok()));
        remove_output();
        let id = put.time(|| baton("artefact put in"));
        let id = id.trim();
        get.time(|| (baton(&format!("artefact get {id} -o out")), project.run("sync", "out").ok()));
        project.run("cmp", "in out").ok();
        remove_output();
        project.baton("erase --yes").arg(id).ok();
    }

    println!("1 GiB, the median of {ROUNDS} rounds");
    println!("cp + sync:  {:.2} s", copy.percentile(50) / 1000.0);
    for (name, timings) in [("put:       ", put), ("get + sync:", get)] {
        let speed = copy.percentile(50) / timings.percentile(50);
        let (seconds, verdict) = (timings.percentile(50) / 1000.0, verdict(speed >= TARGET_SPEED));
        println!(
            "{name} {seconds:.2} s, {speed:.2} of its speed; at least {TARGET_SPEED}: {verdict}"
        );
    }
    let added = mib(&format!("/proc/{}/status", sandbox.status().number("pid")), "VmHWM") - idle;
    let verdict = verdict(added + command_peak < TARGET_MIB);
    println!(
        "The daemon grew by at most {added:.1} MiB, and the command took {command_peak:.1} MiB; together under {TARGET_MIB}: {verdict}"
    );
}
