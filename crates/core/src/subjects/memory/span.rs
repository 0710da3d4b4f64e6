//! Periods of valid time: when a fact is true in the world, as opposed to when it was stored.

use jiff::Timestamp;

/// The period from `from` up to but not including `to`, in milliseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub from: i64,
    pub to: i64,
}

impl Span {
    pub const ALWAYS: Self = Self { from: i64::MIN, to: i64::MAX };

    /// A missing start or end leaves the period unbounded on that side.
    pub fn new(from: Option<Timestamp>, to: Option<Timestamp>) -> Self {
        Self {
            from: from.map_or(i64::MIN, Timestamp::as_millisecond),
            to: to.map_or(i64::MAX, Timestamp::as_millisecond),
        }
    }

    pub fn instant(time: Timestamp) -> Self {
        Self { from: time.as_millisecond(), to: time.as_millisecond() + 1 }
    }

    pub fn is_empty(self) -> bool {
        self.from >= self.to
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.from.max(other.from) < self.to.min(other.to)
    }

    pub fn covers(self, other: Self) -> bool {
        self.from <= other.from && other.to <= self.to
    }

    /// The non-empty parts of this period that lie before and after `other`.
    pub fn without(self, other: Self) -> impl Iterator<Item = Self> {
        let parts = [
            Self { to: self.to.min(other.from), ..self },
            Self { from: self.from.max(other.to), ..self },
        ];
        parts.into_iter().filter(|part| !part.is_empty())
    }
}
