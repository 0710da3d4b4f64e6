//! Long secrets, in pieces. An entry in Windows' Credential Manager holds 1,280 characters, and a bucket's credentials
//! with a session token can take more.

use baton_api::Result;

use super::Shelf;

/// Leaves room for [`CONTINUED`].
const PIECE: usize = 1279;
/// Ends every piece but the last. Secrets are in Base64, which does not have it.
const CONTINUED: char = '-';

pub struct InPieces<S>(pub S);

/// The labels of a secret's pieces. One that fits an entry has only its own.
fn labels(first: &str) -> impl Iterator<Item = String> {
    std::iter::once(first.to_owned()).chain((2..).map(move |number| format!("{first}.{number}")))
}

impl<S: Shelf> Shelf for InPieces<S> {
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

    /// From the last piece to the first, so that trying again finds whatever is left.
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
