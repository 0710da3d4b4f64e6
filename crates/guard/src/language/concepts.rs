//! Sets of concepts, such as "delete" or "production". They are bit sets, so that checking a rule is a few instructions.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::VOCABULARY;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Concepts([u128; 2]);

impl Concepts {
    pub const NONE: Self = Self([0; 2]);

    pub(super) fn bit(index: usize) -> Self {
        let mut bits = [0; 2];
        bits[index / 128] = 1 << (index % 128);
        Self(bits)
    }

    /// The concepts with these space-separated names. Panics on an unknown name, so it is only for literals.
    pub fn of(names: &str) -> Self {
        VOCABULARY.named(names).expect("the code names only concepts of the vocabulary")
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn contains(self, all: Self) -> bool {
        self & all == all
    }

    pub fn intersects(self, any: Self) -> bool {
        !(self & any).is_empty()
    }

    pub fn has(self, names: &str) -> bool {
        self.contains(Self::of(names))
    }

    pub fn has_any(self, names: &str) -> bool {
        self.intersects(Self::of(names))
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        VOCABULARY
            .concepts
            .iter()
            .filter(move |it| self.intersects(it.bit))
            .map(|it| it.name.as_str())
    }
}

impl BitOr for Concepts {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl BitOrAssign for Concepts {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Concepts {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

impl Sub for Concepts {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }
}

impl FromIterator<Self> for Concepts {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

impl fmt::Debug for Concepts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
