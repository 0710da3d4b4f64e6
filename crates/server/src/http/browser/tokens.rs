//! The browser's sign-in tokens: links, sessions and renewals. Each is random, and is recorded by a file in the data
//! folder that holds its hash and its expiry. Deleting those files revokes them all.
//!
//! Once the daemon is down, anyone can take its port and may then capture a link or a session token. So those two kinds
//! are valid only with the daemon that issued them.

use std::fs;
use std::path::{Path, PathBuf};

use baton_api::{Error, Home, Result};
use data_encoding::{BASE64URL_NOPAD, HEXLOWER};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// A single-use token, which is exchanged for a session token and a renewal token.
    Link,
    /// A token that authorises calls.
    Session,
    /// A token that is exchanged for a new session after the daemon restarts.
    Renewal,
}

#[derive(Clone)]
pub struct Tokens {
    folder: PathBuf,
    /// A random value for this run of the daemon, which ties links and sessions to it.
    run: String,
}

impl Tokens {
    pub fn new(home: &Home) -> Result<Self> {
        Ok(Self { folder: home.path().join("browser"), run: token()? })
    }

    pub fn issue(&self, kind: Kind, expires_at: Timestamp, now: Timestamp) -> Result<String> {
        self.forget_expired(now);
        let token = token()?;
        let contents = format!("{expires_at} {}", hash(&token));
        fs::create_dir_all(&self.folder)
            .and_then(|()| {
                baton_core::write_private(&self.file(kind, &id(&token)), contents.as_bytes())
            })
            .map_err(|error| Error::file("write in", &self.folder, &error))?;
        Ok(token)
    }

    /// The expiry time of a token, or `None` if the token is unknown or has expired.
    pub fn expiry(&self, kind: Kind, token: &str, now: Timestamp) -> Option<Timestamp> {
        Some(read(&self.file(kind, &id(token)))?.0).filter(|expiry| now < *expiry)
    }

    /// Uses up a link's token. If two requests race, only one can delete the token's file, so only one succeeds.
    pub fn spend_link(&self, token: &str, now: Timestamp) -> bool {
        self.expiry(Kind::Link, token, now).is_some()
            && fs::remove_file(self.file(Kind::Link, &id(token))).is_ok()
    }

    /// Proves that this daemon knows the token with this id, by signing the page's challenge with the token's hash.
    pub fn prove(&self, id: &str, challenge: &str, now: Timestamp) -> Option<String> {
        let kinds = [Kind::Session, Kind::Renewal, Kind::Link];
        let (expiry, hash) = kinds.into_iter().find_map(|kind| read(&self.file(kind, id)))?;
        let mac = Hmac::<Sha256>::new_from_slice(hash.as_bytes()).ok()?.chain_update(challenge);
        (now < expiry).then(|| HEXLOWER.encode(&mac.finalize().into_bytes()))
    }

    fn file(&self, kind: Kind, id: &str) -> PathBuf {
        let run = if matches!(kind, Kind::Renewal) { "" } else { &self.run };
        self.folder.join(format!("{kind:?}-{}", hash(&format!("{run} {id}"))).to_lowercase())
    }

    fn forget_expired(&self, now: Timestamp) {
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if read(&file.path()).is_some_and(|(expiry, _)| expiry <= now) {
                // Ignore a failure: a leftover file of an expired token grants nothing.
                let _ = fs::remove_file(file.path());
            }
        }
    }
}

pub fn token() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(BASE64URL_NOPAD.encode(&bytes))
}

/// Hashes with SHA-256 rather than BLAKE3, because the page must compute the same hash in the browser.
fn hash(text: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(text))
}

/// A public id for a token, which reveals neither the token nor the hash used for proofs.
fn id(token: &str) -> String {
    hash(&hash(token))
}

/// Reads a token's expiry and hash from its file. The hash is empty in files written by release 0.1.
fn read(file: &Path) -> Option<(Timestamp, String)> {
    let contents = fs::read_to_string(file).ok()?;
    let (expiry, hash) = contents.split_once(' ').unwrap_or((&contents, ""));
    Some((expiry.parse().ok()?, hash.to_owned()))
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    #[test]
    fn a_token_ends_at_its_expiry_and_is_then_forgotten() -> Result<()> {
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let (tokens, now) = (Tokens::new(&Home::at(folder.path())?)?, Timestamp::now());
        let [soon, late] = [1, 2].map(|hours| now + SignedDuration::from_hours(hours));
        let link = tokens.issue(Kind::Link, soon, now)?;
        let session = tokens.issue(Kind::Session, late, now)?;

        assert!(!tokens.spend_link(&link, soon));
        assert_eq!(tokens.expiry(Kind::Session, &session, soon), Some(late));
        assert_eq!(tokens.expiry(Kind::Session, &session, late), None);
        assert_eq!(tokens.prove(&id(&session), "challenge", late), None);

        tokens.issue(Kind::Link, late, late)?;
        assert_eq!(fs::read_dir(&tokens.folder).map_err(Error::internal)?.count(), 1);
        Ok(())
    }
}
