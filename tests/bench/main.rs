//! Benchmarks of a real `baton` binary, a module each.

mod artefact;
mod constraints;
mod continuity;
mod envelope;
mod erasure;
mod facts;
mod finding;
mod growth;
mod history;
mod hooks;
mod init;
mod large_repository;
mod limits;
mod lineage;
mod measure;
mod memory;
mod memory_files;
mod recall;
mod scale;
mod sessions;
mod shapes;
mod snapshots;
mod soak;
mod sync;
mod writes;
mod year;

use std::path::PathBuf;
use std::process::ExitCode;

use baton_tests::Sandbox;
use clap::{Parser, ValueEnum};

/// Measures a `baton` binary in a scratch home, and prints the figures with the machine. It exits with 1 if a
/// target is missed.
#[derive(Parser)]
struct Arguments {
    benchmark: Benchmark,
    /// The binary to measure, such as target/release/baton.
    baton: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// `check_constraints` against 1,000 rules.
    Constraints,
    /// A checkpoint and a resume against one `git status`, and the daemon's idle memory.
    Continuity,
    /// Recall@10 on a corpus, by words and, given BATON_MODEL_DIR, by meaning.
    Recall,
    /// `check_lineage`, export, verify and import on 10,000 checkpoints.
    Lineage,
    /// A resume and a checkpoint at 10,000 checkpoints in one work item, against 100.
    History,
    /// `resume` and `doctor` with ten times as much of everything, and the 10,000th version of a fact against the 100th.
    Growth,
    /// Each hook as a whole process, and the start hook against one `git status`.
    Hooks,
    /// Whether the start hook always gives a brief in a repository of 100,000 files, however slow git is.
    LargeRepository,
    /// The start hook among 2,000 session files and one of 200 MB, and the memory that reading them takes.
    Sessions,
    /// What a snapshot of 20 changed files, or of an unchanged worktree, adds to a checkpoint.
    Snapshots,
    /// `baton log` and `baton search` at 1,000 and 10,000 conversations, or up to BATON_LARGEST.
    Finding,
    /// What 2 MiB of memory files add to a search
    MemoryFiles,
    /// INIT on the full template and on 100,000 files, and the idle cost of 50 watched workspaces.
    Init,
    /// A 1 GiB artefact in and out, against `cp` plus `sync`. Needs GNU time and 3 GiB of disk.
    Artefact,
    /// The memory that saving, accepting and importing an envelope with a 500 MiB artefact take. Needs GNU time and 4 GiB of disk.
    Envelope,
    /// The memory that erasing one fact takes in a 1 GiB store, and the writes beside it. Needs 1.1 GiB of disk.
    Erasure,
    /// Taking in 100,000 entries, a sync with nothing new and, given BATON_TEST_WEED, 20 devices through a bucket.
    Sync,
    /// Light mixed load for BATON_SOAK_MINUTES (60), watching memory, file handles and the write-ahead log.
    Soak,
    /// Calls and upkeep at 10,000, 100,000 and 1,000,000 entries, or up to BATON_LARGEST.
    Scale,
    /// A write against SQLite's bare commit, 32 clients at once, and writes beside an import and a backlog of vectors.
    Writes,
    /// Refusing input past each limit; the time and the peak memory that input inside it takes. BATON_ONLY picks rows.
    Limits,
    /// A simulated year of daily use, and the size of each table through it.
    Year,
}

fn main() -> ExitCode {
    let Arguments { benchmark, baton } = Arguments::parse();
    let sandbox = Sandbox::new(baton);
    println!("{}, on {}\n", sandbox.baton("--version").ok().trim(), measure::machine());
    match benchmark {
        Benchmark::Constraints => constraints::run(&sandbox),
        Benchmark::Continuity => continuity::run(&sandbox),
        Benchmark::Recall => recall::run(&sandbox),
        Benchmark::Lineage => lineage::run(&sandbox),
        Benchmark::Artefact => artefact::run(&sandbox),
        Benchmark::Envelope => envelope::run(&sandbox),
        Benchmark::Erasure => erasure::run(&sandbox),
        Benchmark::Hooks => hooks::run(&sandbox),
        Benchmark::LargeRepository => large_repository::run(&sandbox),
        Benchmark::Sessions => sessions::run(&sandbox),
        Benchmark::Snapshots => snapshots::run(&sandbox),
        Benchmark::MemoryFiles => memory_files::run(&sandbox),
        Benchmark::Finding => finding::run(&sandbox),
        Benchmark::Scale => scale::run(&sandbox),
        Benchmark::Writes => writes::run(&sandbox),
        Benchmark::Limits => limits::run(&sandbox),
        Benchmark::Year => year::run(&sandbox),
        Benchmark::Sync => sync::run(&sandbox),
        Benchmark::Soak => soak::run(&sandbox),
        Benchmark::Init => init::run(&sandbox),
        Benchmark::Growth => growth::run(&sandbox),
        Benchmark::History => history::run(&sandbox),
    }
    measure::outcome()
}
