//! Makes a copy of an artefact with its secrets masked, for an agent other than its owner.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::sync::LazyLock;

use baton_guard::secrets;
use encoding_rs::mem::{decode_latin1, encode_latin1_lossy};
use regex::bytes::{Captures, Regex};

/// Text is masked a block of whole lines at a time, so that a file of any size takes little memory.
const BLOCK: usize = 256 << 10;
/// A block ends at this size even in the middle of a line or a PEM private key.
const LARGEST_BLOCK: usize = 4 << 20;

/// Patterns for runs of Latin text in UTF-16 and UTF-32, in both byte orders. Each comes with the
/// bytes per character and the index of the non-zero byte. The whole file is searched, because a
/// log can mix encodings and have no byte order mark.
static WIDE_TEXT: LazyLock<[(Regex, usize, usize); 4]> = LazyLock::new(|| {
    [(2, 0), (2, 1), (4, 0), (4, 3)].map(|(width, at)| {
        let pattern = format!(r"(?-u)(?:\x00{{{at}}}[^\x00]\x00{{{}}}){{8,}}", width - 1 - at);
        (Regex::new(&pattern).expect("the pattern is valid"), width, at)
    })
});

/// Writes the masked copy to an unnamed temporary file, which is deleted when it is closed.
pub fn copy(original: File, folder: &Path) -> io::Result<File> {
    let (mut reader, mut writer) =
        (BufReader::new(original), BufWriter::new(tempfile::tempfile_in(folder)?));
    let mut block = Vec::new();
    while read_block(&mut reader, &mut block)? {
        writer.write_all(&mask(&block, &mut BTreeSet::new()))?;
    }
    let mut masked = writer.into_inner()?;
    masked.rewind()?;
    Ok(masked)
}

/// The kinds of secret that [`copy`] would mask in these bytes.
pub fn secrets_in(bytes: impl Read) -> io::Result<BTreeSet<&'static str>> {
    let (mut reader, mut block, mut found) = (BufReader::new(bytes), Vec::new(), BTreeSet::new());
    while read_block(&mut reader, &mut block)? {
        mask(&block, &mut found);
    }
    Ok(found)
}

/// Masks the secrets in a block, in any of the supported encodings, and adds their kinds to `found`.
/// All other bytes stay unchanged.
fn mask(block: &[u8], found: &mut BTreeSet<&'static str>) -> Vec<u8> {
    let mut masked = match str::from_utf8(block) {
        Ok(text) => mask_text(text, found).into_bytes(),
        Err(_) => mask_narrow(block, found),
    };
    for (run, width, at) in WIDE_TEXT.iter().filter(|_| block.contains(&0)) {
        let replaced = run.replace_all(&masked, |run: &Captures<'_>| {
            let narrow = mask_narrow(
                &Vec::from_iter(run[0].iter().copied().filter(|byte| *byte != 0)),
                found,
            );
            let mut wide = vec![0; narrow.len() * width];
            wide[*at..]
                .iter_mut()
                .step_by(*width)
                .zip(narrow)
                .for_each(|(slot, byte)| *slot = byte);
            wide
        });
        masked = replaced.into_owned();
    }
    masked
}

/// Masks text in any ASCII-compatible encoding. Decoding as Latin-1 maps each byte to one
/// character, so other bytes survive the round trip.
fn mask_narrow(bytes: &[u8], found: &mut BTreeSet<&'static str>) -> Vec<u8> {
    encode_latin1_lossy(&mask_text(&decode_latin1(bytes), found)).into_owned()
}

fn mask_text(text: &str, found: &mut BTreeSet<&'static str>) -> String {
    let masked = secrets::mask(text);
    found.extend(masked.found);
    masked.text.into_owned()
}

fn read_block(reader: &mut impl BufRead, block: &mut Vec<u8>) -> io::Result<bool> {
    block.clear();
    let mut is_within_key = false;
    while block.len() < if is_within_key { LARGEST_BLOCK } else { BLOCK } {
        let start = block.len();
        if reader.take((LARGEST_BLOCK - start) as u64).read_until(b'\n', block)? == 0 {
            break;
        }
        // Ignore zero bytes and whitespace, so that a PEM marker is recognised in UTF-16 as well as
        // UTF-8.
        let line = block[start..].iter().copied().filter(|byte| byte.is_ascii_graphic());
        let starts_with = |fence: &str| line.clone().take(fence.len()).eq(fence.bytes());
        is_within_key = (is_within_key || starts_with("-----BEGIN")) && !starts_with("-----END");
    }
    Ok(!block.is_empty())
}
