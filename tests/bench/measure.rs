//! Time, memory and the machine. The last two are read from Linux's `/proc`.

use std::fmt;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use baton_tests::{Caller, Json, Mcp, Sandbox, json};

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

    /// How many times a second the action was done.
    pub fn rate(&self) -> f64 {
        1000.0 * self.0.len() as f64 / self.0.iter().sum::<f64>()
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

/// The seconds that `work` takes, and what an agent's writes take meanwhile.
pub fn writes_during(agent: &Mcp, work: impl FnOnce()) -> (f64, Timings) {
    let (is_over, mut writes) = (AtomicBool::new(false), Timings::default());
    let seconds = std::thread::scope(|scope| {
        scope.spawn(|| {
            loop {
                writes.time(|| agent.save("meanwhile", json!(1)));
                std::thread::sleep(Duration::from_millis(200));
                if is_over.load(Relaxed) {
                    return;
                }
            }
        });
        let start = Instant::now();
        work();
        is_over.store(true, Relaxed);
        start.elapsed().as_secs_f64()
    });
    (seconds, writes)
}

/// Times `action` on a small case (0) and a large one (1), and judges the ratio of their medians. The two take turns, so
/// that other load on the machine falls on them alike.
pub fn compare(name: &str, labels: &[String; 2], target_ratio: f64, action: impl Fn(usize)) {
    const ROUNDS: usize = 100;
    let mut timings = <[Timings; 2]>::default();
    for _ in 0..ROUNDS {
        for (which, timings) in timings.iter_mut().enumerate() {
            timings.time(|| action(which));
        }
    }
    for (label, timings) in labels.iter().zip(&timings) {
        println!("{name:14} at {label:>17}   {timings}");
    }
    let ratio = timings[1].percentile(50) / timings[0].percentile(50);
    println!("  {ratio:.2} times; at most {target_ratio}: {}", verdict(ratio <= target_ratio));
}

/// Waits for the daemon to finish what follows a load.
pub fn rest(sandbox: &Sandbox) {
    loop {
        let before = daemon_cpu(sandbox);
        std::thread::sleep(Duration::from_secs(2));
        if daemon_cpu(sandbox) - before < Duration::from_millis(50) {
            return;
        }
    }
}

static HAS_MISSED: AtomicBool = AtomicBool::new(false);

/// Failure, once any verdict has been a miss.
pub fn outcome() -> ExitCode {
    if HAS_MISSED.load(Relaxed) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub fn verdict(met: bool) -> &'static str {
    HAS_MISSED.fetch_or(!met, Relaxed);
    if met { "met" } else { "MISSED" }
}

/// The daemon's resident memory.
pub fn daemon_mib(sandbox: &Sandbox) -> f64 {
    mib(&format!("/proc/{}/status", sandbox.status().number("pid")), "VmRSS")
}

/// The processor time that the daemon has used.
pub fn daemon_cpu(sandbox: &Sandbox) -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", sandbox.status().number("pid")));
    let stat = stat.expect("the daemon's times");
    TICK * stat.split(' ').skip(13).take(2).flat_map(str::parse::<u32>).sum::<u32>()
}

/// Of all the process's threads, from Linux's `/proc`.
pub fn processor_time(pid: u64) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).expect("the daemon's threads");
    // A thread may end while they are read.
    let nanoseconds = threads.flatten().filter_map(|thread| {
        let times = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
        times.split(' ').next()?.parse::<u64>().ok()
    });
    Duration::from_nanos(nanoseconds.sum())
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
