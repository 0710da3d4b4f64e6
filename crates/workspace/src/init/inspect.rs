//! The PREFLIGHT and INSPECT stages of INIT: check that the machine's clock is plausible and that it has free disk
//! space and memory.

use jiff::Timestamp;

use super::order::{Need, STANDARD};
use super::run::Run;
use super::{Problem, files};

/// 2025-01-01. A clock that shows an earlier time was never set.
const EARLIEST_CLOCK: Timestamp = Timestamp::constant(1_735_689_600, 0);
const PRESSURE_PERCENT: u64 = 95;

impl Run<'_> {
    pub(super) fn preflight(&mut self) {
        let (host, now) = (&self.options.host, self.options.now);
        let interfaces = host.interfaces.join(", ");
        for (name, reading) in [
            ("OS", Some(host.os.as_str())),
            ("Container", host.container.as_deref().or(Some("none found"))),
            ("Time zone", host.time_zone.as_deref()),
            ("Locale", host.locale.as_deref()),
            ("User", host.user.as_deref()),
            ("Network interfaces", Some(&interfaces)),
        ] {
            let reading = reading.filter(|reading| !reading.is_empty()).unwrap_or("unknown");
            self.note(format!("{name}: {reading}"));
        }
        if now < EARLIEST_CLOCK {
            let message = format!("The clock shows {now:.0}, so it has not been set.");
            self.block(Problem::new(".", 1, message, "Set the system clock."));
        }
        match files::open_root(&self.root) {
            Ok(opened) => (self.root, self.names) = opened,
            Err(problem) => self.block(problem),
        }
    }

    pub(super) fn inspect(&mut self) {
        let present: Vec<_> = STANDARD.iter().copied().filter(|name| self.has(name)).collect();
        let listed = if present.is_empty() { "none".into() } else { present.join(", ") };
        self.note(format!("Standard files: {listed}"));
        self.report.watched.insert("INIT.md".into());

        let (host, limit) = (&self.options.host, u64::from(self.options.disk_limit));
        for (name, usage, limit, need, fix) in [
            ("Disk", host.disk, limit, Need::Required, "Free some space, or raise the disk limit."),
            ("Inode", host.inodes, PRESSURE_PERCENT, Need::Recommended, "Delete unneeded files."),
            ("Memory", host.memory, PRESSURE_PERCENT, Need::Recommended, "Close some programs."),
        ] {
            let Some(percent) = usage.map(|usage| usage.percent()) else { continue };
            if percent > limit && self.has("INIT.md") {
                let message = format!("{name} use is {percent}%, over the limit of {limit}%.");
                let problem = Problem::new(".", 1, message, fix);
                self.local_warnings.push(problem.clone());
                self.raise(need, problem);
            } else {
                self.note(format!("{name} use: {percent}%"));
            }
        }
    }
}
