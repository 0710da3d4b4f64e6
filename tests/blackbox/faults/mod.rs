//! Whatever goes wrong around the daemon, nothing that it acknowledged is lost, and the log verifies.

mod clients;
mod damage;
mod full_disk;
mod interruptions;
mod kills;
#[cfg(target_os = "linux")]
mod power_and_clock;
mod reach;
#[cfg(target_os = "linux")]
mod wrong_clock;

/// Reads a count from an environment variable, so that a test can be made to run longer than usual.
fn amount(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |text| text.parse().expect("a number"))
}
