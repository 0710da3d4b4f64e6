//! Splits long secrets across several keychain entries. An entry in Windows' Credential Manager holds 1,280 characters,
//! and S3 credentials with a session token can be longer.

use baton_api::Result;

use super::Backend;

/// The length of one piece: one less than an entry holds, to leave room for [`CONTINUED`].
const PIECE: usize = 1279;
/// Marks the end of every piece but the last. Secrets are stored in Base64, which does not use this character.
const CONTINUED: char = '-';

pub struct InPieces<S>(pub S);

/// The labels of a secret's pieces: `first`, then `first.2`, `first.3` and so on.
fn labels(first: &str) -> impl Iterator<Item = String> {
    std::iter::once(first.to_owned()).chain((2..).map(move |number| format!("{first}.{number}")))
}

impl<S: Backend> Backend for InPieces<S> {
    fn read(&self, label: &str) -> Result<Option<String>> {
        let mut secret = String::new();
        for label in labels(label) {
            let Some(piece) = self.0.read(&label)? else { return Ok(None) };
            secret.push_str(piece.trim_end_matches(CONTINUED));
            if !piece.ends_with(CONTINUED) {
                break;
            }
        }
        Ok(Some(secret))
    }

    fn write(&self, label: &str, mut secret: &str) -> Result<()> {
        for label in labels(label) {
            if secret.len() <= PIECE {
                return self.0.write(&label, secret);
            }
            let (piece, rest) = secret.split_at(PIECE);
            self.0.write(&label, &format!("{piece}{CONTINUED}"))?;
            secret = rest;
        }
        Ok(())
    }

    /// Deletes the pieces from last to first, so that a retry after a failure can still find those that remain.
    fn delete(&self, label: &str) -> Result<()> {
        let mut stored = Vec::new();
        for label in labels(label) {
            let Some(piece) = self.0.read(&label)? else { break };
            stored.push(label);
            if !piece.ends_with(CONTINUED) {
                break;
            }
        }
        stored.iter().rev().try_for_each(|label| self.0.delete(label))
    }
}
