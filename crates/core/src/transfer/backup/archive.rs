//! Reads a backup's tar file. If one artefact or its tar header is damaged, only that artefact is
//! lost.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use baton_log::Entry;
use baton_sync::{LARGEST_FILE, Pack};
use blake3::Hash;

use super::{BLOBS, ENTRIES, MANIFEST, Manifest};

const BLOCK: u64 = 512;
const LARGEST_MANIFEST: u64 = 1 << 20;

/// The byte range of one file's contents within the tar file.
#[derive(Clone, Copy)]
pub struct Member {
    start: u64,
    size: u64,
}

pub struct Archive {
    file: File,
    manifest: Member,
    pub packs: Vec<Member>,
    /// The artefact files, each with the hash that its contents should have.
    pub blobs: Vec<(Hash, Member)>,
    /// Whether a tar header was unreadable, in which case a file may have been skipped.
    pub has_gap: bool,
    pub is_cut_short: bool,
}

impl Archive {
    /// Lists the files in a backup. Returns `None` if `file` is not a backup.
    pub fn open(file: File) -> io::Result<Option<Self>> {
        let length = file.metadata()?.len();
        if length < BLOCK {
            return Ok(None);
        }
        // Check only the first file's name, not the header's checksum, so that a backup with a
        // damaged first header is still recognised.
        let first = header_at(&file, 0)?;
        if *first.path_bytes() != *MANIFEST.as_bytes() {
            return Ok(None);
        }
        let manifest =
            Member { start: BLOCK, size: first.size().unwrap_or(0).min(LARGEST_MANIFEST) };
        let (packs, blobs) = (Vec::new(), Vec::new());
        let mut archive =
            Self { file, manifest, packs, blobs, has_gap: false, is_cut_short: false };
        let mut at = manifest.next();
        while at.saturating_add(BLOCK) <= length {
            at = archive.note_member(at, length)?;
        }
        Ok(Some(archive))
    }

    /// Records the file whose tar header is at offset `at`, and returns the offset of the next
    /// header.
    fn note_member(&mut self, at: u64, length: u64) -> io::Result<u64> {
        let header = header_at(&self.file, at)?;
        let (start, name) = (at + BLOCK, header.path().unwrap_or_default());
        let Some(size) = header.size().ok().filter(|_| is_intact(&header)) else {
            // A block of zeros is the normal end of a tar file. Any other invalid header is damage.
            self.has_gap |= header.as_bytes().iter().any(|byte| *byte != 0);
            return Ok(start);
        };
        let member = Member { start, size: size.min(length - start) };
        let hash = name.strip_prefix(BLOBS).ok().and_then(|hex| hex.to_str()?.parse::<Hash>().ok());
        match hash {
            Some(hash) => self.blobs.push((hash, member)),
            // After a damaged header, this header may belong to a tar file stored as an artefact,
            // so its size is not trusted.
            None if self.has_gap => return Ok(start),
            None if name.starts_with(ENTRIES) => self.packs.push(member),
            None => {}
        }
        self.is_cut_short |= member.size < size;
        Ok(member.next())
    }

    pub fn manifest(&self) -> io::Result<Manifest> {
        Ok(serde_json::from_reader(io::BufReader::new(self.read(self.manifest)?))?)
    }

    /// Decodes a pack (a batch of log entries). The entries' signatures are not checked here.
    pub fn entries(&self, pack: Member) -> io::Result<Vec<Entry>> {
        let mut bytes = Vec::new();
        self.read(pack)?.take(LARGEST_FILE).read_to_end(&mut bytes)?;
        Pack::decode(&bytes).map_err(|refusal| io::Error::other(refusal.to_string()))
    }

    pub fn read(&self, member: Member) -> io::Result<impl Read> {
        (&self.file).seek(SeekFrom::Start(member.start))?;
        Ok((&self.file).take(member.size))
    }
}

impl Member {
    fn next(self) -> u64 {
        self.start + self.size.next_multiple_of(BLOCK)
    }
}

fn header_at(mut file: &File, at: u64) -> io::Result<tar::Header> {
    let mut header = tar::Header::new_old();
    file.seek(SeekFrom::Start(at))?;
    file.read_exact(header.as_mut_bytes())?;
    Ok(header)
}

fn is_intact(header: &tar::Header) -> bool {
    let mut summed = header.clone();
    summed.set_cksum();
    header.cksum().ok() == summed.cksum().ok()
}
