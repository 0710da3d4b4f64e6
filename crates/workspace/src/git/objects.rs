//! Whether a repository holds an object, read from its files, for when there is no time to run git.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::Checkout;
use crate::files::read_small;

/// How a pack's index begins, in the version that git has written since 2008.
const INDEX_HEADER: &[u8; 8] = b"\xfftOc\0\0\0\x02";
/// After the header, for each value of a first byte, how many ids begin with that value or a lower one.
const FAN_OUT_BYTES: usize = 256 * 4;

impl Checkout {
    /// Those of these commits that are in the repository, on any branch or none. Starts no process.
    pub fn commits_among<'a>(&self, ids: impl IntoIterator<Item = &'a String>) -> Vec<&'a String> {
        let (mut missing, mut held) = (Vec::from_iter(ids), Vec::new());
        let Some(repository) = self.repository.as_ref().filter(|_| !missing.is_empty()) else {
            return held;
        };
        let own = repository.common.join("objects");
        let borrowed = read_small(&own.join("info/alternates")).unwrap_or_default();
        for store in borrowed.lines().map(|path| own.join(path)).chain([own.clone()]) {
            held.extend(missing.extract_if(.., |id| is_loose(&store, id)));
            let files = store.join("pack").read_dir().into_iter().flatten().flatten();
            for path in files.map(|file| file.path()) {
                if !missing.is_empty()
                    && path.extension().is_some_and(|it| it == "idx")
                    && let Some(mut index) = PackIndex::open(&path)
                {
                    held.extend(missing.extract_if(.., |id| index.lists(id).unwrap_or(false)));
                }
            }
        }
        held
    }
}

fn is_loose(store: &Path, id: &str) -> bool {
    id.bytes().all(|digit| digit.is_ascii_hexdigit())
        && id.split_at_checked(2).is_some_and(|(head, rest)| store.join(head).join(rest).is_file())
}

/// The sorted list of a pack's objects.
struct PackIndex {
    file: File,
    fan_out: Vec<u32>,
}

impl PackIndex {
    fn open(path: &Path) -> Option<Self> {
        let mut file = path.is_file().then(|| File::open(path))?.ok()?;
        let mut start = [0; INDEX_HEADER.len() + FAN_OUT_BYTES];
        file.read_exact(&mut start).ok()?;
        let counts = start.strip_prefix(INDEX_HEADER)?.as_chunks().0;
        Some(Self { file, fan_out: counts.iter().copied().map(u32::from_be_bytes).collect() })
    }

    fn lists(&mut self, id: &str) -> io::Result<bool> {
        let byte = |at| u8::from_str_radix(id.get(at..at + 2)?, 16).ok();
        let wanted: Option<Vec<u8>> = (0..id.len()).step_by(2).map(byte).collect();
        let Some(wanted) = wanted.filter(|bytes| !bytes.is_empty()) else { return Ok(false) };
        let first = usize::from(wanted[0]);
        let mut low = first.checked_sub(1).map_or(0, |before| self.fan_out[before]);
        let mut high = self.fan_out[first];
        let mut found = vec![0; wanted.len()];
        while low < high {
            let middle = low.midpoint(high);
            let offset = u64::from(middle) * wanted.len() as u64;
            self.file
                .seek(SeekFrom::Start((INDEX_HEADER.len() + FAN_OUT_BYTES) as u64 + offset))?;
            self.file.read_exact(&mut found)?;
            match found.cmp(&wanted) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => return Ok(true),
            }
        }
        Ok(false)
    }
}
