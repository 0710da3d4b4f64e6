//! Collects facts about this machine, such as its OS, time zone and disk use, without using the network.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use sysinfo::{Networks, System};

/// Facts about this machine. A field is `None` if the platform does not report it.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Host {
    pub os: String,
    pub container: Option<String>,
    pub time_zone: Option<String>,
    pub locale: Option<String>,
    pub user: Option<String>,
    pub interfaces: Vec<String>,
    pub memory: Option<Usage>,
    /// Used and total bytes of the file system that holds the workspace.
    pub disk: Option<Usage>,
    pub inodes: Option<Usage>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Usage {
    pub used: u64,
    pub total: u64,
}

impl Usage {
    fn new(used: u64, available: u64) -> Option<Self> {
        let total = used.saturating_add(available);
        (total > 0).then_some(Self { used, total })
    }

    /// The percentage used, rounded up as `df` does.
    pub fn percent(self) -> u64 {
        (u128::from(self.used) * 100).div_ceil(u128::from(self.total.max(1))) as u64
    }
}

impl Host {
    pub fn read(root: &Path) -> Self {
        let (disk, inodes) = file_system(root).unwrap_or_default();
        let interfaces = Networks::new_with_refreshed_list().map(|networks| {
            networks.keys().map(|name| name.display().to_string()).sorted().collect()
        });
        Self {
            os: System::long_os_version().unwrap_or_else(|_| std::env::consts::OS.into()),
            container: container(),
            time_zone: jiff::tz::TimeZone::system().iana_name().map(String::from),
            locale: sys_locale::get_locale(),
            user: whoami::username().ok(),
            interfaces: interfaces.unwrap_or_default(),
            memory: memory(),
            disk,
            inodes,
        }
    }
}

fn container() -> Option<String> {
    let marked = [("/.dockerenv", "docker"), ("/run/.containerenv", "podman")]
        .into_iter()
        .find_map(|(marker, name)| Path::new(marker).exists().then(|| name.into()));
    marked
        .or_else(|| std::env::var_os("KUBERNETES_SERVICE_HOST").map(|_| "kubernetes".into()))
        .or_else(|| std::env::var("container").ok())
}

fn memory() -> Option<Usage> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let available = system.available_memory();
    Usage::new(system.total_memory().saturating_sub(available), available)
}

#[cfg(unix)]
fn file_system(root: &Path) -> Option<(Option<Usage>, Option<Usage>)> {
    let stats = rustix::fs::statvfs(root).ok()?;
    let bytes = |blocks: u64| blocks.saturating_mul(stats.f_frsize);
    Some((
        Usage::new(bytes(stats.f_blocks.saturating_sub(stats.f_bfree)), bytes(stats.f_bavail)),
        Usage::new(stats.f_files.saturating_sub(stats.f_ffree), stats.f_favail),
    ))
}

#[cfg(windows)]
fn file_system(root: &Path) -> Option<(Option<Usage>, Option<Usage>)> {
    let (total, available) = (fs4::total_space(root).ok()?, fs4::available_space(root).ok()?);
    Some((Usage::new(total.saturating_sub(available), available), None))
}
