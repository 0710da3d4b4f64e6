//! Whether syncing with each remote has succeeded lately, and so when to sync with it next.

use std::time::{Duration, Instant};

use baton_api::sync::{Exchange, Unread};
use baton_api::{Code, Error};
use baton_log::Id;
use baton_sync::Location;
use jiff::Timestamp;

const FOLDER_EVERY: Duration = Duration::from_secs(30);

/// The polling interval per request that listing a bucket needs. A bucket with more files is polled
/// less often, so the number of requests per day stays constant.
const BUCKET_EVERY: Duration = Duration::from_secs(60);

const FILES_PER_LISTING: usize = 1000;

/// How often to check whether a missing folder, such as a USB stick, is back.
pub const LOOK_EVERY: Duration = Duration::from_secs(3);
pub const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);

/// The results of syncing with one remote since the daemon started.
#[derive(Default)]
pub struct Health {
    pub synced_at: Option<Timestamp>,
    pub error: Option<Error>,
    pub is_away: bool,
    pub found_at: Option<String>,
    /// The fingerprint of the local and remote state after the last sync, and the files that could
    /// not be read then. While the fingerprint is the same, there is nothing to do.
    pub last_round: Option<(Id, Vec<Unread>)>,
    /// The folders of other devices that could not be listed.
    pub unreadable_folders: Vec<Unread>,
    pub files: usize,
    pub failures: u32,
    pub due: Option<Instant>,
}

impl Health {
    pub fn note(&mut self, location: &Location, report: &Exchange, now: Timestamp) {
        self.error = report.error.clone();
        (self.is_away, self.found_at) = (report.away, report.found_at.clone());
        self.failures = if self.error.is_some() { self.failures.saturating_add(1) } else { 0 };
        if self.error.is_none() {
            self.synced_at = Some(now);
        }
        self.due = Some(Instant::now() + self.pause(location));
    }

    fn pause(&self, location: &Location) -> Duration {
        let usual = match location {
            Location::Folder(_) if self.is_away => return LOOK_EVERY,
            Location::Folder(_) => FOLDER_EVERY,
            Location::Bucket { .. } => BUCKET_EVERY * (self.files / FILES_PER_LISTING + 1) as u32,
        };
        // Back off fully if the keychain is locked, because each attempt may prompt the person.
        let is_locked =
            self.error.as_ref().is_some_and(|error| error.code == Code::KeychainUnavailable);
        let doublings = if is_locked { 10 } else { self.failures.min(10) };
        (usual * 2u32.pow(doublings)).min(LONGEST_PAUSE).max(usual)
    }
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_bucket_is_asked_less_and_less_and_a_missing_stick_is_looked_for() {
        let bucket = Location::Bucket { url: "s3://notes".into(), endpoint: None, region: None };
        let failed = Exchange { error: Some(Error::internal("No")), ..Exchange::default() };
        let mut health = Health::default();
        let mut minutes_after = |report: &Exchange| {
            health.note(&bucket, report, Timestamp::UNIX_EPOCH);
            health.pause(&bucket).as_secs() / 60
        };
        let reports = [&failed, &failed, &failed, &failed, &Exchange::default(), &failed];
        assert_eq!(reports.map(&mut minutes_after), [2, 4, 8, 15, 1, 2]);
        let stick = Location::Folder("/no/such/stick".into());
        health.note(&stick, &Exchange { away: true, ..failed }, Timestamp::UNIX_EPOCH);
        assert_eq!(health.pause(&stick), LOOK_EVERY);
    }
}
