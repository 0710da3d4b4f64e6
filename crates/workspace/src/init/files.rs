//! Reads a workspace's files. Every path is treated as untrusted, because the list of files to load comes from the
//! workspace itself.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use super::{Problem, content_hash};

pub(crate) const MAX_FILE_BYTES: u64 = 2 << 20;

/// A file's path and contents at the time it was read.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub bytes: Vec<u8>,
    /// The contents decoded as text, without a byte order mark.
    pub text: String,
}

/// Why a file cannot be used. Each message continues a sentence that starts with the file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("is missing")]
    Missing,
    #[error("is missing, though {0} is there")]
    OtherCase(String),
    #[error("is empty")]
    Empty,
    #[error("points outside the workspace")]
    Outside,
    #[error("holds secrets, so it is never loaded")]
    Secret,
    #[error("is not a regular file")]
    NotAFile,
    #[error("has {0} bytes, over the limit of 2 MiB")]
    TooLarge(u64),
    #[error("is not UTF-8 text")]
    NotText { line: usize },
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("is quarantined: {reason}")]
    Quarantined { line: usize, reason: String },
}

impl From<io::Error> for Unusable {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

const QUARANTINE_FIX: &str =
    "Remove that text, or have a person read and release it: `baton init` names its review.";

impl Problem {
    /// Whether releasing the file at `path` from quarantine would solve this problem.
    pub fn is_quarantine_of(&self, path: &str) -> bool {
        self.file == path && self.fix == QUARANTINE_FIX
    }
}

impl Unusable {
    pub fn problem(&self, path: &str) -> Problem {
        let fix = match self {
            Self::Missing => {
                "Restore it, create it (`baton init --adopt` has templates), or take it out of the load order."
            }
            Self::OtherCase(_) => "Rename it: the case of the name matters.",
            Self::Empty => "Write its content, or restore it from version control.",
            Self::Outside | Self::Secret => "Name only instruction files inside the workspace.",
            Self::NotAFile => "Replace it with a text file.",
            Self::TooLarge(_) => "Move its older parts to another file.",
            Self::NotText { .. } => "Save it as UTF-8.",
            Self::Unreadable(_) => "Check its permissions, and where it leads if it is a link.",
            Self::Quarantined { .. } => QUARANTINE_FIX,
        };
        let line = match self {
            Self::NotText { line } | Self::Quarantined { line, .. } => *line,
            _ => 1,
        };
        let message = format!("{path} {self}");
        Problem::new(path, line, format!("{}.", message.trim_end_matches('.')), fix)
    }
}

impl Source {
    /// Reads the file at `path`, which is relative to `root`. `root` must be a canonical path.
    pub fn read(root: &Path, path: &str) -> Result<Self, Unusable> {
        let real = resolve(root, path)?;
        // Check the file's type before opening it, because opening a named pipe would block forever.
        let metadata = fs::metadata(&real)?;
        if !metadata.is_file() {
            return Err(Unusable::NotAFile);
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(Unusable::TooLarge(metadata.len()));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        File::open(&real)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed || text.contains('\0') {
            let line = text.lines().position(|line| line.contains(['\u{fffd}', '\0']));
            return Err(Unusable::NotText { line: line.unwrap_or(0) + 1 });
        }
        if text.trim().is_empty() {
            return Err(Unusable::Empty);
        }
        Ok(Self { path: path.into(), text: text.into_owned(), bytes })
    }

    pub fn hash(&self) -> String {
        content_hash(&self.bytes)
    }
}

/// The text of an instruction file in the canonical folder `root`, if it is usable. It has not been scanned.
pub fn read_text(root: &Path, path: &str) -> Option<String> {
    Source::read(root, path).ok().map(|source| source.text)
}

/// Returns the canonical location of `path`. Fails if the path, or a symlink along it, leads outside `root` or to a
/// place that holds secrets, such as `.env`.
pub fn resolve(root: &Path, path: &str) -> Result<PathBuf, Unusable> {
    permitted(Path::new(path))?;
    let real = dunce::canonicalize(root.join(path))?;
    permitted(real.strip_prefix(root).map_err(|_| Unusable::Outside)?)?;
    Ok(real)
}

pub fn permitted(path: &Path) -> Result<(), Unusable> {
    path.components().try_for_each(|component| match component {
        Component::Normal(name) => match name.to_string_lossy().to_lowercase().as_str() {
            "~" => Err(Unusable::Outside),
            ".secrets" | ".git" | ".env" => Err(Unusable::Secret),
            name if name.starts_with(".env.") => Err(Unusable::Secret),
            _ => Ok(()),
        },
        Component::CurDir => Ok(()),
        _ => Err(Unusable::Outside),
    })
}

/// The names in a folder, sorted, in the letter case that they have on disk.
pub fn list(folder: &Path) -> io::Result<Vec<String>> {
    let entries = fs::read_dir(folder)?.flatten();
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Ok(names)
}

/// Returns the canonical path of `root`, and the names of the files and folders directly in it.
pub fn open_root(root: &Path) -> Result<(PathBuf, Vec<String>), Problem> {
    let opened = dunce::canonicalize(root).and_then(|root| list(&root).map(|names| (root, names)));
    opened.map_err(|error| {
        let message = format!("The folder {} cannot be read: {error}.", root.display());
        Problem::new(".", 1, message, "Check its path and permissions.")
    })
}
