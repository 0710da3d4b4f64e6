//! Time, memory and the machine. The last two are read from Linux's `/proc`.

use std::fmt;
use std::time::Instant;

use baton_tests::{Json, Sandbox};

/// Durations of one action, in milliseconds.
#[derive(Default)]
pub struct Timings(Vec<f64>);

impl Timings {
    pub fn time<T>(&mut self, action: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = action();
        self.0.push(start.elapsed().as_secs_f64() * 1000.0);
        outcome
    }

    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent).div_ceil(100) - 1]
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "p50 {:6.2} ms   p99 {:6.2} ms", self.percentile(50), self.percentile(99))
    }
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

/// The daemon's resident memory.
pub fn daemon_mib(sandbox: &Sandbox) -> f64 {
    mib(&format!("/proc/{}/status", sandbox.status().number("pid")), "VmRSS")
}

pub fn machine() -> String {
    let processor =
        field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let gib = mib("/proc/meminfo", "MemTotal") / 1024.0;
    let load = std::fs::read_to_string("/proc/loadavg").expect("the load average");
    let load = load.split(' ').next().unwrap_or_default();
    format!("{processor}, {cores} cores, {gib:.0} GiB, load average {load}")
}

pub fn mib(file: &str, name: &str) -> f64 {
    let kib = field(file, name).and_then(|size| size.trim_end_matches(" kB").parse::<f64>().ok());
    kib.expect("a size in /proc") / 1024.0
}

fn field(file: &str, name: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    let (_, value) = text.lines().find(|line| line.starts_with(name))?.split_once(':')?;
    Some(value.trim().to_owned())
}
