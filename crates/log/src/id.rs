use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use data_encoding::{DecodeError, DecodeKind, Encoding, Specification};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Crockford's alphabet, which has no letters that are easily misread.
static BASE32: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = Specification::new();
    specification.symbols.push_str("0123456789abcdefghjkmnpqrstvwxyz");
    specification.encoding().expect("32 distinct symbols make an encoding")
});

/// A record's id: 80 bits, written as sixteen letters and digits. That is short enough for a model to copy, and long
/// enough for devices to generate ids independently without collisions.
#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    borsh::BorshSerialize,
    borsh::BorshDeserialize,
)]
pub struct Id(pub [u8; 10]);

impl Id {
    /// The all-zero id, which a header uses when it has no workspace or no agent key.
    pub const NONE: Self = Self([0; 10]);

    pub fn random() -> Self {
        Self(random())
    }

    /// A random id that shares its first two bytes with the few hundred made before or after it, so that many of them
    /// are stored on the same few pages of an index. Do not use it for ids that people abbreviate.
    pub fn random_nearby() -> Self {
        static MADE: LazyLock<AtomicU32> = LazyLock::new(|| u32::from_le_bytes(random()).into());
        let [_, high, low, _] = MADE.fetch_add(1, Ordering::Relaxed).to_be_bytes();
        let mut id = Self::random();
        (id.0[0], id.0[1]) = (high, low);
        id
    }

    /// Derives an id by hashing `parts`, so that every device computes the same id. Anyone who can guess the parts can
    /// confirm the guess from the id, so they must not be private content.
    pub fn derive(purpose: &str, parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new_derive_key("baton 2026-12 derived id");
        for part in [purpose.as_bytes()].iter().chain(parts) {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Self::from_hash(hasher.finalize().as_bytes())
    }

    pub fn from_hash(hash: &[u8; 32]) -> Self {
        Self(std::array::from_fn(|i| hash[i]))
    }

    pub fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a random source");
    bytes
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        BASE32.encode_write(&self.0, f)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Id {
    type Err = DecodeError;

    fn from_str(text: &str) -> Result<Self, DecodeError> {
        let bytes = BASE32.decode(text.as_bytes())?;
        bytes
            .try_into()
            .map(Self)
            .map_err(|_| DecodeError { position: 0, kind: DecodeKind::Length })
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl ToSql for Id {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        self.0.to_sql(parameter)
    }
}

impl FromSql for Id {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}
