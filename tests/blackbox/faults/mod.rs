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

/// A number from the environment, for a longer run than the usual one.
fn amount(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |text| text.parse().expect("a number"))
}
