//! The memory that an envelope with a large artefact takes to save, to accept and to import.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use baton_tests::{Caller, Folder, Json, Sandbox, json};

use crate::measure::{mib, verdict};

const SIZE: usize = 500 << 20;
const TARGET_MIB: f64 = 64.0;

pub fn run(sandbox: &Sandbox) {
    let desk = sandbox.repo("shop");
    let [laptop, colleague] =
        [(); 2].map(|()| Sandbox::new(sandbox.binary()).clone_repo(&desk.path, "shop"));
    let stick = sandbox.home().folder("stick").path;
    desk.baton("sync auto off").ok();
    laptop.baton("sync auto off").ok();
    let started = desk.baton("sync init").arg(&stick).json();
    laptop.baton("sync join --invite").arg(started.text("invite")).arg(&stick).ok();

    let (log, envelope) = (sandbox.path("build.log"), sandbox.path("task.json"));
    write_log(File::create(&log).expect("a scratch file")).expect("room for 500 MiB");
    let artefact = desk.baton("artefact put --for claude").arg(&log).json();
    let evidence = json!([{ "text": "It builds", "evidence": [artefact["artefact_id"]] }]);
    desk.agent("claude").checkpoint(json!({ "objective": "Build it", "completed_work": evidence }));

    println!("An envelope with a 500 MiB artefact: the daemon's peak and the command's");
    for (machine, words) in
        [(&desk, "handoff create -o"), (&laptop, "handoff accept"), (&colleague, "import")]
    {
        measure(machine, words, envelope.to_str().expect("a Unicode path"));
        machine.baton("artefact get -o ../out").arg(artefact.text("artefact_id")).ok();
        machine.run("cmp", "../out").arg(&log).ok();
        machine.run("rm", "../out").ok();
    }
}

/// Text, since searching that for secrets is the slowest part of saving.
fn write_log(file: File) -> std::io::Result<()> {
    let (mut out, mut written) = (BufWriter::new(file), 0);
    while written < SIZE {
        let line = format!("test cart::total_{written} ... ok, in {} ms\n", written % 97);
        out.write_all(line.as_bytes())?;
        written += line.len();
    }
    out.flush()
}

fn measure(machine: &Folder, words: &str, envelope: &str) {
    // A new daemon, so that its peak is this command's.
    machine.sandbox.stop();
    machine.baton("handoff list").ok();
    // GNU time, since a process that has ended has no `/proc` to read.
    let command = machine.run("time", "-f %M -o ../peak").arg(machine.sandbox.binary());
    let started = Instant::now();
    words.split(' ').chain([envelope]).fold(command, |command, word| command.arg(word)).ok();
    let seconds = started.elapsed().as_secs_f64();
    let command =
        machine.read("../peak").trim().parse::<f64>().expect("a size from GNU time") / 1024.0;
    let daemon = mib(&format!("/proc/{}/status", machine.sandbox.status().number("pid")), "VmHWM");
    let verdict = verdict(daemon + command < TARGET_MIB);
    println!(
        "{words:18} {seconds:5.1} s, {daemon:.1} + {command:.1} MiB; together under {TARGET_MIB}: {verdict}"
    );
}
