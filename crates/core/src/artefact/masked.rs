//! Another agent's artefact, with markers where its secrets were.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use baton_guard::secrets;

/// Text is masked a block of whole lines at a time, so that a file of any size takes little memory.
const BLOCK: usize = 256 << 10;
/// A block ends here even within a line or a private key.
const LARGEST_BLOCK: usize = 4 << 20;

/// The copy has no name, and goes when it is closed.
pub fn copy(original: File, folder: &Path) -> io::Result<File> {
    let (mut reader, mut writer) =
        (BufReader::new(original), BufWriter::new(tempfile::tempfile_in(folder)?));
    let mut block = Vec::new();
    while read_block(&mut reader, &mut block)? {
        for chunk in block.utf8_chunks() {
            writer.write_all(secrets::mask(chunk.valid()).text.as_bytes())?;
            writer.write_all(chunk.invalid())?;
        }
    }
    let mut masked = writer.into_inner()?;
    masked.rewind()?;
    Ok(masked)
}

fn read_block(reader: &mut impl BufRead, block: &mut Vec<u8>) -> io::Result<bool> {
    block.clear();
    let mut is_within_key = false;
    while block.len() < if is_within_key { LARGEST_BLOCK } else { BLOCK } {
        let start = block.len();
        if reader.take((LARGEST_BLOCK - start) as u64).read_until(b'\n', block)? == 0 {
            break;
        }
        let line = block[start..].trim_ascii_start();
        is_within_key =
            (is_within_key || line.starts_with(b"-----BEGIN")) && !line.starts_with(b"-----END");
    }
    Ok(!block.is_empty())
}
