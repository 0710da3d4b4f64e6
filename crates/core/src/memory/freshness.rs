//! Freshness. A stale fact is not hidden or changed: it counts half, when it is read.

use baton_api::memory::{Freshness, Horizon};
use jiff::SignedDuration;

use super::fact::Fact;
use crate::Call;

/// Fixed, so that two machines with one store rank alike.
const STALE_FACTOR: f64 = 0.5;

impl Fact {
    /// Negative if it is dated ahead of this clock.
    pub fn age(&self, call: &Call) -> SignedDuration {
        call.now.duration_since(self.reverified_at.unwrap_or(self.header.time()))
    }

    pub fn freshness(&self, call: &Call) -> Freshness {
        let policy = call.shared.environment.settings.freshness;
        let hours = match self.horizon {
            _ if self.pinned => None,
            Horizon::None => None,
            Horizon::Volatile => Some(i64::from(policy.volatile_stale_hours)),
            Horizon::Medium => Some(i64::from(policy.medium_stale_days) * 24),
            Horizon::Stable => Some(i64::from(policy.stable_stale_days) * 24),
        };
        match self.age(call) {
            age if age.is_negative() => Freshness::Unknown,
            age if hours.is_some_and(|hours| age > SignedDuration::from_hours(hours)) => {
                Freshness::Stale
            }
            _ => Freshness::Fresh,
        }
    }

    pub fn confidence(&self) -> f64 {
        self.version.confidence.unwrap_or(1.0)
    }

    pub fn effective_confidence(&self, call: &Call) -> f64 {
        self.confidence()
            * if self.freshness(call) == Freshness::Stale { STALE_FACTOR } else { 1.0 }
    }
}

/// The horizon that words such as "a few hours" imply, else the entity's namespace. An ordinary fact never decays.
pub fn infer_horizon(entity: &str, words: Option<&str>) -> Horizon {
    let words = words.unwrap_or_default().to_lowercase();
    let says = |any: &[&str]| any.iter().any(|word| words.contains(word));
    let starts = |any: &[&str]| any.iter().any(|prefix| entity.starts_with(prefix));
    let count =
        words.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u32>().ok());
    match () {
        () if says(&["hour"]) => Horizon::Volatile,
        () if says(&["year", "stable", "frozen", "immutable", "historical", "architect"]) => {
            Horizon::Stable
        }
        () if says(&["month", "week"]) => Horizon::Medium,
        () if says(&["day"]) && count.is_some_and(|days| days <= 2) => Horizon::Volatile,
        () if says(&["day"]) => Horizon::Medium,
        () if starts(&["__ops::"]) => Horizon::Volatile,
        () if starts(&["execplan:", "incident:", "__candidate_fact__::"]) => Horizon::Medium,
        () if starts(&["bench:", "__bootstrap__::"]) => Horizon::Stable,
        () => Horizon::None,
    }
}
