//! When a fact goes stale. A stale fact is neither hidden nor changed, but its confidence is halved
//! when it is read.

use baton_api::memory::{Freshness, Horizon};
use jiff::{SignedDuration, Timestamp};

use super::FactId;
use super::Salience;
use super::fact::Fact;
use crate::kernel::Call;

/// What a stale fact's confidence is multiplied by. This is not a setting, so that synced devices
/// rank facts alike.
const STALE_FACTOR: f64 = 0.5;

/// The inputs that decide when an unpinned fact goes stale.
pub struct Aging {
    pub fact: FactId,
    pub horizon: Horizon,
    /// When the fact was stored or last re-verified.
    pub since: Timestamp,
}

impl Aging {
    /// The last instant at which the fact is fresh, or `None` if it never goes stale.
    pub fn stale_after(&self, call: &Call) -> Option<Timestamp> {
        let policy = call.shared.environment.settings.freshness;
        let hours = match self.horizon {
            Horizon::None => return None,
            Horizon::Volatile => i64::from(policy.volatile_stale_hours),
            Horizon::Medium => i64::from(policy.medium_stale_days) * 24,
            Horizon::Stable => i64::from(policy.stable_stale_days) * 24,
        };
        let life = SignedDuration::from_hours(hours)
            .mul_f64(call.shared.state::<Salience>().factor(self.fact));
        self.since.checked_add(life).ok()
    }

    pub fn is_stale(&self, call: &Call) -> bool {
        self.stale_after(call).is_some_and(|last| call.now > last)
    }
}

impl Fact {
    fn aging(&self) -> Aging {
        let since = self.reverified_at.unwrap_or(self.header.time());
        Aging { fact: self.id, horizon: self.horizon, since }
    }

    /// The time since the fact was stored or last re-verified. Negative if that date is in this
    /// machine's future.
    pub fn age(&self, call: &Call) -> SignedDuration {
        call.now.duration_since(self.aging().since)
    }

    pub fn freshness(&self, call: &Call) -> Freshness {
        if self.age(call).is_negative() {
            Freshness::Unknown
        } else if !self.pinned && self.aging().is_stale(call) {
            Freshness::Stale
        } else {
            Freshness::Fresh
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

/// Guesses how quickly a fact goes stale, from free text such as "a few hours" or else from the
/// entity's prefix. With neither hint, the fact never goes stale.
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
