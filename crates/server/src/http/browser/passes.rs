//! Links, sessions and renewals. Each is a random token, and a file in the data folder that holds its hash and its
//! expiry. Removing the folder ends them all.
//!
//! Anyone can take the port once the daemon is down, and may then get hold of a link or a session. So those two end
//! with the daemon that issued them.

use std::fs;
use std::path::{Path, PathBuf};

use baton_api::{Error, Home, Result};
use data_encoding::{BASE64URL_NOPAD, HEXLOWER};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// Gets a session and a renewal, once.
    Link,
    /// Makes calls.
    Session,
    /// Gets a session from a later daemon.
    Renewal,
}

#[derive(Clone)]
pub struct Passes {
    folder: PathBuf,
    /// Differs for each daemon.
    run: String,
}

impl Passes {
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

    /// When a pass ends, if it is good now.
    pub fn expiry(&self, kind: Kind, token: &str, now: Timestamp) -> Option<Timestamp> {
        Some(read(&self.file(kind, &id(token)))?.0).filter(|expiry| now < *expiry)
    }

    /// Uses a link up. Of two who bring the same one, only one can remove its file.
    pub fn spend_link(&self, token: &str, now: Timestamp) -> bool {
        self.expiry(Kind::Link, token, now).is_some()
            && fs::remove_file(self.file(Kind::Link, &id(token))).is_ok()
    }

    /// Shows a page that this daemon knows the pass with this id, by signing a challenge with the pass's hash.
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
                // One that stays opens nothing.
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

/// SHA-256, since a page has to compute it too.
fn hash(text: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(text))
}

/// Names a pass without giving away its token or its hash.
fn id(token: &str) -> String {
    hash(&hash(token))
}

/// A pass's expiry and hash. Release 0.1 stored no hash.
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
    fn a_pass_ends_at_its_expiry_and_is_then_forgotten() -> Result<()> {
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let (passes, now) = (Passes::new(&Home::at(folder.path())?)?, Timestamp::now());
        let [soon, late] = [1, 2].map(|hours| now + SignedDuration::from_hours(hours));
        let link = passes.issue(Kind::Link, soon, now)?;
        let session = passes.issue(Kind::Session, late, now)?;

        assert!(!passes.spend_link(&link, soon));
        assert_eq!(passes.expiry(Kind::Session, &session, soon), Some(late));
        assert_eq!(passes.expiry(Kind::Session, &session, late), None);
        assert_eq!(passes.prove(&id(&session), "challenge", late), None);

        passes.issue(Kind::Link, late, late)?;
        assert_eq!(fs::read_dir(&passes.folder).map_err(Error::internal)?.count(), 1);
        Ok(())
    }
}
