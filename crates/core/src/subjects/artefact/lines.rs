//! Finds line positions in a file of any size, reading one block at a time. A line includes its
//! final `\n`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// The bytes read at once. Small in tests, so that their lines and matches cross block boundaries.
pub const BLOCK: u64 = if cfg!(test) { 64 } else { 256 << 10 };

pub fn read(mut file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub fn breaks(bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    memchr::memchr_iter(b'\n', bytes)
}

/// The file offset just after the first `lines` lines of `range`.
pub fn skip(file: &File, mut range: Range<u64>, mut lines: u64) -> io::Result<u64> {
    while lines > 0 && !range.is_empty() {
        let block = read(file, range.start..range.end.min(range.start + BLOCK))?;
        let here = breaks(&block).count() as u64;
        if here >= lines {
            let last = breaks(&block).nth(lines as usize - 1).unwrap_or_default();
            return Ok(range.start + last as u64 + 1);
        }
        lines -= here;
        range.start += block.len() as u64;
    }
    Ok(range.start)
}

/// The file offset at which the last `lines` lines of the first `size` bytes start. `lines` must be at least 1.
pub fn last(file: &File, size: u64, mut lines: usize) -> io::Result<u64> {
    // Ignore the last byte, because a line break at the very end does not start another line.
    let mut end = size.saturating_sub(1);
    while end > 0 {
        let start = end.saturating_sub(BLOCK);
        let block = read(file, start..end)?;
        if let Some(at) = breaks(&block).nth_back(lines - 1) {
            return Ok(start + at as u64 + 1);
        }
        lines -= breaks(&block).count();
        end = start;
    }
    Ok(0)
}
