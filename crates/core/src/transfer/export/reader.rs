//! Reads an export line by line, ignoring the byte order mark and carriage returns that an editor
//! or a file transfer may have added.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use baton_api::{Error, Result, limits};
use encoding_rs::{Encoding, UTF_8};

pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    /// The file offset at which the next line starts.
    pub offset: u64,
    pub had_mark: bool,
    pub had_crlf: bool,
    /// Whether the last line read had no line break at its end.
    pub was_cut: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            // Check the file's type first, because opening a named pipe would block for ever.
            if !path.metadata()?.is_file() {
                return Err(io::Error::other("it is not a file"));
            }
            let mut file = BufReader::new(File::open(path)?);
            // Lines are signed as UTF-8 and found again by their offsets, so the file cannot be transcoded.
            let (encoding, offset) = Encoding::for_bom(file.fill_buf()?).unwrap_or((UTF_8, 0));
            if encoding != UTF_8 {
                let name = encoding.name();
                return Err(io::Error::other(format!("it was saved as {name}, and must be UTF-8")));
            }
            let had_mark = offset > 0;
            file.consume(offset);
            let (path, offset) = (path.to_owned(), offset as u64);
            Ok(Self { path, file, offset, had_mark, had_crlf: false, was_cut: false })
        };
        open().map_err(|error| Error::file("read", path, &error))
    }

    /// Whether the unread part of the file begins with `start`.
    pub fn starts_with(&self, start: &[u8]) -> bool {
        self.file.buffer().starts_with(start)
    }

    /// The start of the unread part of the file.
    pub fn buffered(&self) -> &[u8] {
        self.file.buffer()
    }

    /// The next line, or as much of it as is buffered, without consuming it.
    pub fn peek(&self) -> &[u8] {
        self.file.buffer().split(|byte| *byte == b'\n').next().unwrap_or_default()
    }

    pub fn line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        let mut bounded = (&mut self.file).take(limits::EXPORT_LINE.bytes as u64 + 1);
        let length = bounded.read_until(b'\n', &mut line).map_err(|error| self.failed(&error))?;
        if length > limits::EXPORT_LINE.bytes {
            return Err(limits::EXPORT_LINE.exceeded(None));
        }
        self.offset += length as u64;
        self.was_cut = line.pop_if(|last| *last == b'\n').is_none();
        self.had_crlf |= line.pop_if(|last| *last == b'\r').is_some();
        Ok((length > 0).then_some(line))
    }

    pub fn line_at(&mut self, offset: u64) -> Result<Option<Vec<u8>>> {
        if offset != self.offset {
            self.offset =
                self.file.seek(SeekFrom::Start(offset)).map_err(|error| self.failed(&error))?;
        }
        self.line()
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::file("read", &self.path, error)
    }
}
