//! The key with which this device signs log entries. It is stored in an owner-only file, like an SSH key, so that
//! writes never wait on a locked keychain.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fmt, fs, io};

use borsh::{BorshDeserialize, BorshSerialize};
use data_encoding::HEXLOWER;
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::id::random;
use crate::{Error, Id, Result, write_private};

/// The extension of the file, next to the key file, that lists the public keys of this store's earlier signing keys.
const HISTORY: &str = "history";

/// Identifies a writer: a key that signs log entries, which form one hash chain. The id is the public key itself, so an
/// entry can be verified without looking anything up.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct WriterId(pub [u8; 32]);

impl WriterId {
    /// Whether this writer signed `message` for the use that `domain` names.
    pub fn signed(&self, domain: &str, message: &[u8], signature: &[u8; 64]) -> bool {
        let signature = Signature::from_bytes(signature);
        VerifyingKey::from_bytes(&self.0)
            .and_then(|key| key.verify_strict(&separated(domain, message), &signature))
            .is_ok()
    }

    /// A short hash of the public key, for people to compare and for naming the writer's folder on a remote.
    pub fn fingerprint(&self) -> String {
        blake3::hash(&self.0).to_hex()[..32].to_owned()
    }
}

impl Serialize for WriterId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&HEXLOWER.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for WriterId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let hex = <String as Deserialize>::deserialize(deserializer)?;
        let key = HEXLOWER.decode(hex.as_bytes()).ok().and_then(|bytes| bytes.try_into().ok());
        key.map(Self).ok_or_else(|| serde::de::Error::custom("a writer id is 64 hex digits"))
    }
}

pub struct Signer {
    key: SigningKey,
    /// Identifies the machine and folder where the key was made; see [`Signer::load_or_renew`].
    place: Id,
}

impl Signer {
    pub fn from_seed(seed: [u8; 32], place: Id) -> Self {
        Self { key: SigningKey::from_bytes(&seed), place }
    }

    /// Loads the key in `file`. If there is none, or it was made in another `place`, creates a new key and so starts a
    /// new chain: two copies of a data folder must not both append to the same chain.
    pub fn load_or_renew(file: &Path, place: Id) -> Result<Self> {
        match Self::load(file)? {
            Some(signer) if signer.place == place => Ok(signer),
            _ => Self::create(file, place),
        }
    }

    fn load(file: &Path) -> Result<Option<Self>> {
        let bytes = match fs::read(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        let damaged = |_| Error::Damaged(format!("{} is not a signing key", file.display()));
        let (seed, place) = borsh::from_slice::<([u8; 32], Id)>(&bytes).map_err(damaged)?;
        Ok(Some(Self::from_seed(seed, place)))
    }

    /// The current and earlier signing keys of the store whose key is in `file`. A file that cannot be read adds no
    /// keys.
    pub fn own_writers(file: &Path) -> BTreeSet<WriterId> {
        let bytes = fs::read(file.with_extension(HISTORY)).unwrap_or_default();
        let earlier = borsh::from_slice::<Vec<WriterId>>(&bytes).unwrap_or_default();
        earlier.into_iter().chain(Self::load(file).ok().flatten().map(|it| it.id())).collect()
    }

    /// Saves the current public key and `others` in the history file, so that [`Signer::own_writers`] still lists them
    /// after the key in `file` is replaced.
    pub fn remember(file: &Path, others: impl IntoIterator<Item = WriterId>) -> Result<()> {
        let mut writers = Self::own_writers(file);
        writers.extend(others);
        if !writers.is_empty() {
            write_private(&file.with_extension(HISTORY), &borsh::to_vec(&writers)?)?;
        }
        Ok(())
    }

    /// Replaces the key in `file` with a new key, which starts a new chain of entries.
    pub fn renew(&self, file: &Path) -> Result<Self> {
        Self::create(file, self.place)
    }

    fn create(file: &Path, place: Id) -> Result<Self> {
        Self::remember(file, [])?;
        let signer = Self::from_seed(random(), place);
        write_private(file, &borsh::to_vec(&(signer.key.to_bytes(), signer.place))?)?;
        Ok(signer)
    }

    pub fn id(&self) -> WriterId {
        WriterId(self.key.verifying_key().to_bytes())
    }

    pub fn sign(&self, domain: &str, message: &[u8]) -> [u8; 64] {
        self.key.sign(&separated(domain, message)).to_bytes()
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signer({})", self.id().fingerprint())
    }
}

/// Prefixes a message with its purpose, so that a signature made for one purpose is not valid for another.
fn separated(domain: &str, message: &[u8]) -> Vec<u8> {
    [domain.as_bytes(), b"\0", message].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_kept_in_its_place_and_renewed_elsewhere() {
        let folder = tempfile::tempdir().unwrap();
        let load = |place| {
            Signer::load_or_renew(&folder.path().join("key"), Id([place; 10])).unwrap().id()
        };
        let first = load(1);
        assert_eq!(load(1), first);
        assert_ne!(load(2), first);
    }

    #[test]
    fn a_signature_holds_for_one_domain() {
        let signer = Signer::from_seed([7; 32], Id::NONE);
        let signature = signer.sign("one", b"text");
        assert!(signer.id().signed("one", b"text", &signature));
        assert!(!signer.id().signed("two", b"text", &signature));
    }
}
