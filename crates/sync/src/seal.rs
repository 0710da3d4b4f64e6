//! Seals and opens the files on a remote. Sealing compresses, then encrypts. Every file is signed first, except the
//! pieces of artefacts.

use std::io::{self, Read, Write};

use baton_log::{Fault, Id, Signer, WriterId};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::{File, SecretKey};

/// The size limit for a file, both compressed and decompressed. It allows for one entry being a few times the size of
/// the largest session state.
pub const LARGEST_FILE: u64 = 64 << 20;
const FORMAT: u8 = 1;

/// Why a file on a remote was rejected.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it is larger than the limit of {} MiB", LARGEST_FILE >> 20)]
    TooLarge,
    #[error("it inflates past the limit of {} MiB", LARGEST_FILE >> 20)]
    InflatesTooFar,
    #[error("it is not what its name says: it was cut short or altered, or has not fully arrived")]
    Altered,
    #[error("it is sealed with a key that this device does not have")]
    Locked,
    #[error("this user may not read it")]
    Forbidden,
    #[error("it is not a file that Baton wrote")]
    Malformed,
    #[error("it is of format {0}, which needs a newer Baton")]
    TooNew(u8),
    #[error("it was copied from another device's folder")]
    Replayed,
    #[error("the device that wrote it is not paired with this one")]
    Foreign,
    #[error("it holds entry {0}, and {1}")]
    BadEntry(Id, Fault),
}

pub fn seal(plain: &[u8], recipients: &[String]) -> io::Result<Vec<u8>> {
    // Nothing is really skipped here, because the list of paired devices rejects any recipient that does not parse.
    let recipients: Vec<age::pq::Recipient> =
        recipients.iter().filter_map(|recipient| recipient.parse().ok()).collect();
    let encryptor = age::Encryptor::with_recipients(recipients.iter().map(|one| one as _));
    let mut writer = encryptor.map_err(io::Error::other)?.wrap_output(Vec::new())?;
    writer.write_all(&zstd::bulk::compress(plain, zstd::DEFAULT_COMPRESSION_LEVEL)?)?;
    writer.finish()
}

pub fn unseal(sealed: &[u8], secret_keys: &[SecretKey]) -> Result<Vec<u8>, Refusal> {
    let compressed = age::Decryptor::new_buffered(sealed)
        .and_then(|decryptor| {
            decryptor.decrypt(secret_keys.iter().map(|secret_key| &secret_key.0 as _))
        })
        .map_err(|error| match error {
            age::DecryptError::NoMatchingKeys => Refusal::Locked,
            _ => Refusal::Malformed,
        })?;
    let mut plain = Vec::new();
    zstd::Decoder::new(compressed)
        .and_then(|inflated| inflated.take(LARGEST_FILE + 1).read_to_end(&mut plain))
        .map_err(|_| Refusal::Malformed)?;
    if plain.len() as u64 > LARGEST_FILE { Err(Refusal::InflatesTooFar) } else { Ok(plain) }
}

/// Encodes and signs `content`. Encryption alone would not show who wrote a file, since anyone who has a public key can
/// encrypt to it.
pub(crate) fn sign(domain: &str, content: &impl BorshSerialize, signer: &Signer) -> Vec<u8> {
    let content = borsh::to_vec(content).expect("encoding into memory does not fail");
    let signature = signer.sign(domain, blake3::hash(&content).as_bytes());
    [&[FORMAT], signer.id().0.as_slice(), &signature, &content].concat()
}

/// Decrypts a signed file, and checks that it was signed by the writer whose folder it is in. Returns that writer and
/// the content.
pub(crate) fn open<T: BorshDeserialize>(
    domain: &str,
    file: &File,
    sealed: &[u8],
    secret_keys: &[SecretKey],
) -> Result<(WriterId, T), Refusal> {
    let plain = unseal(sealed, secret_keys)?;
    let mut content = plain.as_slice();
    let (format, uploader, signature) =
        <(u8, WriterId, [u8; 64])>::deserialize(&mut content).map_err(|_| Refusal::Malformed)?;
    if format != FORMAT {
        return Err(Refusal::TooNew(format));
    }
    if !uploader.signed(domain, blake3::hash(content).as_bytes(), &signature) {
        return Err(Refusal::Malformed);
    }
    if !file.is_of(uploader) {
        return Err(Refusal::Replayed);
    }
    Ok((uploader, borsh::from_slice(content).map_err(|_| Refusal::Malformed)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_recipient_can_read_and_no_change_passes() {
        let (ours, theirs) = ([SecretKey::generate()], [SecretKey::generate()]);
        let sealed = seal(b"plain words", &[ours[0].recipient()]).unwrap();
        assert_eq!(unseal(&sealed, &ours).unwrap(), b"plain words");
        assert_eq!(unseal(&sealed, &theirs), Err(Refusal::Locked));
        for position in (0..sealed.len()).step_by(13) {
            let mut changed = sealed.clone();
            changed[position] ^= 1;
            assert!(unseal(&changed, &ours).is_err());
            assert!(unseal(&sealed[..position], &ours).is_err());
        }
    }

    #[test]
    fn a_small_file_that_inflates_past_the_limit_is_refused() {
        let secret_key = SecretKey::generate();
        let sealed = seal(&vec![0; LARGEST_FILE as usize + 1], &[secret_key.recipient()]).unwrap();
        assert!(sealed.len() < 100_000);
        assert_eq!(unseal(&sealed, &[secret_key]), Err(Refusal::InflatesTooFar));
    }
}
