//! Another agent's artefact, with markers where its secrets were.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::sync::LazyLock;

use baton_guard::secrets;
use encoding_rs::mem::{decode_latin1, encode_latin1_lossy};
use regex::bytes::{Captures, Regex};

/// Text is masked a block of whole lines at a time, so that a file of any size takes little memory.
const BLOCK: usize = 256 << 10;
/// A block ends here even within a line or a private key.
const LARGEST_BLOCK: usize = 4 << 20;

/// Runs of Latin letters in UTF-16 and UTF-32, in both byte orders: the pattern, the bytes in a character, and which of
/// them is not zero. They are looked for everywhere, since a log can be in several encodings and have no byte order mark.
static WIDE_TEXT: LazyLock<[(Regex, usize, usize); 4]> = LazyLock::new(|| {
    [(2, 0), (2, 1), (4, 0), (4, 3)].map(|(width, at)| {
        let pattern = format!(r"(?-u)(?:\x00{{{at}}}[^\x00]\x00{{{}}}){{8,}}", width - 1 - at);
        (Regex::new(&pattern).expect("the pattern is valid"), width, at)
    })
});

/// The copy has no name, and goes when it is closed.
pub fn copy(original: File, folder: &Path) -> io::Result<File> {
    let (mut reader, mut writer) =
        (BufReader::new(original), BufWriter::new(tempfile::tempfile_in(folder)?));
    let mut block = Vec::new();
    while read_block(&mut reader, &mut block)? {
        writer.write_all(&mask(&block))?;
    }
    let mut masked = writer.into_inner()?;
    masked.rewind()?;
    Ok(masked)
}

/// Every byte that is no part of a secret stays as it is.
fn mask(block: &[u8]) -> Vec<u8> {
    let mut masked = match str::from_utf8(block) {
        Ok(text) => secrets::mask(text).text.into_owned().into_bytes(),
        Err(_) => mask_narrow(block),
    };
    for (run, width, at) in WIDE_TEXT.iter().filter(|_| block.contains(&0)) {
        let replaced = run.replace_all(&masked, |run: &Captures<'_>| {
            let narrow =
                mask_narrow(&Vec::from_iter(run[0].iter().copied().filter(|byte| *byte != 0)));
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

/// For any encoding that spells ASCII as ASCII does. As Latin-1, each byte is a character and comes back the same.
fn mask_narrow(bytes: &[u8]) -> Vec<u8> {
    encode_latin1_lossy(&secrets::mask(&decode_latin1(bytes)).text).into_owned()
}

fn read_block(reader: &mut impl BufRead, block: &mut Vec<u8>) -> io::Result<bool> {
    block.clear();
    let mut is_within_key = false;
    while block.len() < if is_within_key { LARGEST_BLOCK } else { BLOCK } {
        let start = block.len();
        if reader.take((LARGEST_BLOCK - start) as u64).read_until(b'\n', block)? == 0 {
            break;
        }
        // Without its zeros, a line of UTF-16 starts as one of UTF-8 does.
        let line = block[start..].iter().copied().filter(|byte| byte.is_ascii_graphic());
        let starts_with = |fence: &str| line.clone().take(fence.len()).eq(fence.bytes());
        is_within_key = (is_within_key || starts_with("-----BEGIN")) && !starts_with("-----END");
    }
    Ok(!block.is_empty())
}
