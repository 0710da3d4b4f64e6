//! Links and sessions. Each is a random token, and a file in the data folder that is named by the token's hash and
//! holds its expiry. So a session outlives a daemon, and removing the folder ends them all.

use std::fs;
use std::path::{Path, PathBuf};

use baton_api::{Error, Home, Result};
use data_encoding::BASE64URL_NOPAD;
use jiff::{SignedDuration, Timestamp};

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Link,
    Session,
}

impl Kind {
    fn life(self) -> SignedDuration {
        match self {
            Self::Link => SignedDuration::from_mins(5),
            Self::Session => SignedDuration::from_hours(24),
        }
    }
}

pub struct Pass {
    pub token: String,
    pub expires_at: Timestamp,
}

#[derive(Clone)]
pub struct Passes(PathBuf);

impl Passes {
    pub fn new(home: &Home) -> Self {
        Self(home.path().join("browser"))
    }

    pub fn issue(&self, kind: Kind, now: Timestamp) -> Result<Pass> {
        self.forget_expired(now);
        let pass = Pass { token: token()?, expires_at: now + kind.life() };
        let (file, expiry) = (self.file(kind, &pass.token), pass.expires_at.to_string());
        fs::create_dir_all(&self.0)
            .and_then(|()| baton_core::write_private(&file, expiry.as_bytes()))
            .map_err(|error| Error::file("write in", &self.0, &error))?;
        Ok(pass)
    }

    pub fn is_session(&self, token: &str, now: Timestamp) -> bool {
        expiry(&self.file(Kind::Session, token)).is_some_and(|expiry| now < expiry)
    }

    /// Uses a link up. Of two who bring the same one, only one can remove its file.
    pub fn spend_link(&self, token: &str, now: Timestamp) -> bool {
        let file = self.file(Kind::Link, token);
        expiry(&file).is_some_and(|expiry| now < expiry) && fs::remove_file(file).is_ok()
    }

    fn file(&self, kind: Kind, token: &str) -> PathBuf {
        self.0.join(format!("{kind:?}-{}", blake3::hash(token.as_bytes())).to_lowercase())
    }

    fn forget_expired(&self, now: Timestamp) {
        for file in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if expiry(&file.path()).is_some_and(|expiry| expiry <= now) {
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

fn expiry(file: &Path) -> Option<Timestamp> {
    fs::read_to_string(file).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_ends_at_its_expiry_and_is_then_forgotten() -> Result<()> {
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let (passes, now) = (Passes(folder.path().to_owned()), Timestamp::now());
        let (link, session) = (passes.issue(Kind::Link, now)?, passes.issue(Kind::Session, now)?);

        assert!(!passes.spend_link(&link.token, link.expires_at));
        assert!(passes.is_session(&session.token, link.expires_at));
        assert!(!passes.is_session(&session.token, session.expires_at));

        passes.issue(Kind::Link, session.expires_at)?;
        assert_eq!(fs::read_dir(folder.path()).map_err(Error::internal)?.count(), 1);
        Ok(())
    }
}
