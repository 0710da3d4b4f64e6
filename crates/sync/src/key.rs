//! The key pair that sync uses for everything. A device's key, an invite, a recovery code and the key that the paired
//! devices share are each a [`SecretKey`].

use age::pq::Identity;
use age::secrecy::ExposeSecret;
use baton_log::{Id, Signer, WriterId};
use serde::{Deserialize, Serialize};

const AGE_PREFIX: &str = "AGE-SECRET-KEY-PQ-";

/// An `age` identity for decrypting, from which a signing key is also derived. It is post-quantum, because a bucket may
/// keep a file indefinitely.
#[derive(Clone)]
pub struct SecretKey(pub(crate) Identity);

/// The public half of a [`SecretKey`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey {
    /// The `age` recipient: the public key with which others encrypt to this key's holder.
    pub recipient: String,
    pub verifier: WriterId,
}

impl SecretKey {
    pub fn generate() -> Self {
        Self(Identity::generate())
    }

    /// Formats the secret key as a code for a person to copy: `baton-PURPOSE-`, then the `age` identity, which ends in
    /// a checksum.
    pub fn code(&self, purpose: &str) -> String {
        let identity = self.0.to_string();
        let digits = identity.expose_secret().trim_start_matches(AGE_PREFIX);
        format!("baton-{purpose}-{}", digits.to_lowercase())
    }

    /// Parses a [`code`](Self::code), ignoring letter case and any line breaks or quotes that it picked up in a
    /// message.
    pub fn from_code(code: &str) -> Option<Self> {
        let digits: String =
            code.rsplit('-').next()?.chars().filter(char::is_ascii_alphanumeric).collect();
        format!("{AGE_PREFIX}{}", digits.to_uppercase()).parse().ok().map(Self)
    }

    pub fn recipient(&self) -> String {
        self.0.to_public().to_string()
    }

    pub fn public_key(&self) -> PublicKey {
        PublicKey { recipient: self.recipient(), verifier: self.signer().id() }
    }

    pub(crate) fn signer(&self) -> Signer {
        let secret = self.0.to_string();
        let seed = blake3::derive_key("baton 2026-12 pass", secret.expose_secret().as_bytes());
        Signer::from_seed(seed, Id::NONE)
    }
}

impl PublicKey {
    pub fn id(&self) -> Id {
        Id::derive("badge", &[self.recipient.as_bytes(), &self.verifier.0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_survives_a_message_but_not_a_typo() {
        let secret_key = SecretKey::generate();
        let code = secret_key.code("invite");
        let wrapped = format!(" \"{}\r\n{}\".", &code[..40], code[40..].to_uppercase());
        assert_eq!(SecretKey::from_code(&wrapped).unwrap().public_key(), secret_key.public_key());
        assert!(SecretKey::from_code(&code[..code.len() - 1]).is_none());
        assert!(SecretKey::from_code("").is_none());
    }
}
