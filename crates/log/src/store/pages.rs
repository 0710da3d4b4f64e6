//! Zeroes the unused bytes of a SQLite database file, following <https://sqlite.org/fileformat2.html>.
//!
//! `secure_delete` zeroes a deleted row, but not a stale copy left on a page from which the row was once moved. This
//! module never changes a byte that is in use, so readers can continue, and an interrupted run does no harm.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use crate::{Error, Result};

const FILE_HEADER: usize = 100;
const WAL_HEADER: u64 = 32;
const FRAME_HEADER: u64 = 24;
/// The page at this offset holds SQLite's locks and no data. Windows refuses to read it.
const LOCK_OFFSET: u64 = 1 << 30;
/// An overflow page starts with a page number. With fewer pages than this, that number's first byte cannot be mistaken
/// for the type byte of a B-tree page.
const MOST_PAGES: u32 = 1 << 25;

/// Page-level access to a database file. SQLite must not write to the file while this exists. Pages are numbered from
/// 1.
pub struct Pages<'a> {
    file: &'a File,
    size: usize,
    pub count: u32,
    first_trunk: u32,
}

impl<'a> Pages<'a> {
    pub fn of(file: &'a File) -> Result<Self> {
        let mut header = [0; FILE_HEADER];
        read_at(file, 0, &mut header)?;
        let (size, count) = (short(&header, 16).unwrap_or(0), long(&header, 28).unwrap_or(0));
        // Reserved bytes and auto-vacuum change the layout. Baton uses neither.
        if size < 512 || count >= MOST_PAGES || header[20] != 0 || long(&header, 52) != Some(0) {
            return Err(Error::Failed("its file's size or layout cannot be cleared".into()));
        }
        Ok(Self { file, size, count, first_trunk: long(&header, 32).unwrap_or(0) })
    }

    /// Zeroes the unused bytes of the given pages, and flushes the file to disk.
    pub fn clear(&self, numbers: impl IntoIterator<Item = u32>) -> Result<()> {
        let (free, mut page, zeros) = (self.free_list()?, vec![0; self.size], vec![0; self.size]);
        let holds_data =
            |number: &u32| (1..=self.count).contains(number) && self.offset(*number) != LOCK_OFFSET;
        for number in numbers.into_iter().filter(holds_data) {
            read_at(self.file, self.offset(number), &mut page)?;
            let unused = if free.contains(number) {
                let used =
                    if free.trunks.contains(&number) { trunk_length(&page) } else { Some(0) };
                used.map(|used| Vec::from_iter(Some(used..self.size)))
            } else {
                unused_in_tree(&page, if number == 1 { FILE_HEADER } else { 0 })
            };
            for range in unused.ok_or_else(|| malformed(number))? {
                if page[range.clone()] != zeros[range.clone()] {
                    let mut file = self.file;
                    file.seek(SeekFrom::Start(self.offset(number) + range.start as u64))?;
                    file.write_all(&zeros[range])?;
                }
            }
        }
        Ok(crate::flush(self.file)?)
    }

    fn free_list(&self) -> Result<FreeList> {
        let bits = vec![0; self.count as usize / 8 + 1];
        let mut free = FreeList { trunks: BTreeSet::new(), bits };
        let (mut trunk, mut page) = (self.first_trunk, vec![0; self.size]);
        while trunk != 0 {
            if trunk > self.count || !free.trunks.insert(trunk) {
                return Err(malformed(trunk));
            }
            read_at(self.file, self.offset(trunk), &mut page)?;
            let length = trunk_length(&page).ok_or_else(|| malformed(trunk))?;
            for number in (8..length).step_by(4).filter_map(|at| long(&page, at)).chain([trunk]) {
                if !(2..=self.count).contains(&number) {
                    return Err(malformed(trunk));
                }
                free.bits[number as usize / 8] |= 1 << (number % 8);
            }
            trunk = long(&page, 0).unwrap_or(0);
        }
        Ok(free)
    }

    fn offset(&self, number: u32) -> u64 {
        u64::from(number - 1) * self.size as u64
    }
}

/// SQLite's list of unused pages. Some of them, the trunk pages, store the numbers of the others.
struct FreeList {
    trunks: BTreeSet<u32>,
    bits: Vec<u8>,
}

impl FreeList {
    fn contains(&self, number: u32) -> bool {
        self.bits[number as usize / 8] & (1 << (number % 8)) != 0
    }
}

/// The numbers of the database pages that a write-ahead log contains. Nothing may write to the log meanwhile.
pub fn in_wal(wal: &Path) -> Result<BTreeSet<u32>> {
    let (file, mut header) = (File::open(wal)?, [0; 12]);
    match read_at(&file, 0, &mut header) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(BTreeSet::new()),
        read => read?,
    }
    let frame_size = FRAME_HEADER + u64::from(long(&header, 8).unwrap_or(0));
    let frames = file.metadata()?.len().saturating_sub(WAL_HEADER) / frame_size;
    let number_in = |frame| -> Result<u32> {
        let mut number = [0; 4];
        read_at(&file, WAL_HEADER + frame * frame_size, &mut number)?;
        Ok(u32::from_be_bytes(number))
    };
    (0..frames).map(number_in).collect()
}

/// The unused byte ranges of a B-tree page: the gap between its cell pointers and its cells, and the free blocks among
/// the cells. An overflow page has neither. Returns `None` if the page is malformed.
fn unused_in_tree(page: &[u8], header: usize) -> Option<Vec<Range<usize>>> {
    let pointers = match page[header] {
        2 | 5 => header + 12,
        10 | 13 => header + 8,
        0 | 1 => return Some(Vec::new()),
        _ => return None,
    };
    let gap = pointers + 2 * short(page, header + 3)?..short(page, header + 5)?;
    let (mut unused, mut block, mut end) = (vec![gap.clone()], short(page, header + 1)?, gap.end);
    while block != 0 {
        if block < end {
            return None;
        }
        // A free block starts with the offset of the next free block, then its own length.
        end = block + short(page, block + 2).filter(|length| *length >= 4)?;
        unused.push(block + 4..end);
        block = short(page, block)?;
    }
    let is_clear_of_cells = (pointers..gap.start).step_by(2).all(|pointer| {
        short(page, pointer).is_some_and(|cell| !unused.iter().any(|range| range.contains(&cell)))
    });
    (gap.start <= gap.end && end <= page.len() && is_clear_of_cells).then_some(unused)
}

/// The bytes in use on a free-list trunk page: the next trunk's number, a count, and that many page numbers.
fn trunk_length(page: &[u8]) -> Option<usize> {
    let leaves = long(page, 4)? as usize;
    (leaves <= page.len() / 4 - 2).then(|| 8 + 4 * leaves)
}

fn short(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

fn long(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn read_at(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(bytes)
}

fn malformed(page: u32) -> Error {
    Error::Damaged(format!("page {page} is malformed"))
}
