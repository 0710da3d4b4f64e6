//! Finds the files to import, and chooses a reader for each by its contents and extension.

use std::io::{self, Read};
use std::path::Path;

use baton_api::proof::LeftOut;
use baton_api::{Error, Result, limits};
use serde::Deserialize;
use serde_json::value::RawValue;
use walkdir::{DirEntry, WalkDir};

use super::note::FileNotes;
use super::{database, graph, markdown, memory_service};

const KNOWN: &str = "Give a Baton export, Markdown notes (.md), a rules file such as .cursorrules, or a store of server-memory, mcp-memory, mcp-memory-service or basic-memory.";

pub struct File {
    /// The file's path relative to the imported folder, or its name if a single file is imported.
    pub name: String,
    pub reading: FileNotes,
}

#[derive(Default)]
pub struct Files {
    pub read: Vec<File>,
    pub left_out: Vec<LeftOut>,
}

impl Files {
    fn leave_out(&mut self, place: String, reason: impl Into<String>) {
        self.left_out.push(LeftOut { place, reason: reason.into() });
    }
}

/// Reads a file, or every file in a folder except Baton's own `data` folder. Plain Markdown next to
/// another tool's store is skipped, unless `notes` is set.
pub fn read(path: &Path, data: &Path, notes: bool) -> Result<Files> {
    let real =
        |path: &Path| dunce::canonicalize(path).map_err(|error| Error::file("read", path, &error));
    let (root, data) = (real(path)?, real(data)?);
    if !root.is_dir() {
        let unknown =
            || Error::invalid(format!("{} is of no known format.", path.display()), KNOWN);
        let reading = read_file(path, &data, true)?.ok_or_else(unknown)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        return Ok(Files { read: vec![File { name, reading }], left_out: Vec::new() });
    }

    let mut files = read_folder(&root, &data);
    if files.read.is_empty() {
        let first = files.left_out.first().map(|left| format!(" {}: {}", left.place, left.reason));
        let cause =
            format!("{} holds nothing to import.{}", path.display(), first.unwrap_or_default());
        return Err(Error::invalid(cause, KNOWN));
    }
    let is_plain = |file: &File| file.reading.format == markdown::FORMAT;
    if !notes && !files.read.iter().all(is_plain) {
        for file in files.read.extract_if(.., |file| is_plain(file)).collect::<Vec<_>>() {
            files.leave_out(
                file.name,
                "It is plain Markdown beside a store; `--notes` takes it too.",
            );
        }
    }
    Ok(files)
}

fn read_folder(root: &Path, data: &Path) -> Files {
    let mut files = Files::default();
    let name = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
    let mut walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                files.leave_out(name(error.path().unwrap_or(root)), format!("{error}."));
                continue;
            }
        };
        let (name, is_folder) = (name(entry.path()), entry.file_type().is_dir());
        if let Some(reason) = avoided(&entry, data) {
            files.leave_out(name, reason);
            if is_folder {
                walk.skip_current_dir();
            }
        } else if !is_folder && !["-wal", "-shm", "-journal"].iter().any(|end| name.ends_with(end))
        {
            match read_file(entry.path(), data, false) {
                Ok(Some(reading)) => files.read.push(File { name, reading }),
                Ok(None) => files.leave_out(name, "It is of no known format."),
                Err(error) => files.leave_out(name, error.cause),
            }
        }
    }
    files
}

fn avoided(entry: &DirEntry, data: &Path) -> Option<&'static str> {
    let name = entry.file_name().to_string_lossy();
    match () {
        () if entry.path().starts_with(data) => Some("It is Baton's own data."),
        () if entry.path_is_symlink() => Some("It is a link; name it to import it."),
        () if name.starts_with('.') && !is_rules_name(entry.path()) => {
            Some("It is hidden; name it to import it.")
        }
        () if name == "node_modules" => Some("It holds installed packages."),
        () => None,
    }
}

/// Whether a file or folder has one of the hidden names under which coding agents keep Markdown
/// rules: `.cursorrules`, `.clinerules`, `.roorules-code`, `.goosehints` and the like.
fn is_rules_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_prefix('.').is_some_and(|name| {
        let has_kind =
            |word: &str| ["rules", "hints", "guidelines"].iter().any(|it| word.ends_with(it));
        !name.contains('.') && name.split('-').any(has_kind)
    })
}

/// Reads one file, or returns `None` if its format is unknown. Unless the person `named` the file,
/// it is read in full only if its extension or first bytes suggest a known format.
fn read_file(path: &Path, data: &Path, named: bool) -> Result<Option<FileNotes>> {
    let failed = |error| Error::file("read", path, &error);
    let about = path.metadata().map_err(failed)?;
    // Check the file's type first, because opening a named pipe would block for ever.
    if !about.is_file() {
        return Err(failed(io::Error::other("it is not a file")));
    }
    let mut file = std::fs::File::open(path).map_err(failed)?;
    let mut bytes = Vec::new();
    file.by_ref().take(1024).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.starts_with(baton_log::DATABASE_MAGIC) {
        return database::read(path, data);
    }

    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let has = |extensions: &[&str]| extensions.iter().any(|wanted| extension == *wanted);
    let is_notes = has(&["md", "markdown", "mdc", "mdx"])
        || is_rules_name(path)
        || (has(&["txt"]) && (named || path.parent().is_some_and(is_rules_name)));
    let is_json = has(&["json", "jsonl"]) || decode(&bytes).0.trim_start().starts_with('{');
    if !(named || is_notes || is_json) {
        return Ok(None);
    }
    limits::IMPORTED_TEXT.check(usize::try_from(about.len()).unwrap_or(usize::MAX))?;
    file.read_to_end(&mut bytes).map_err(failed)?;
    let (text, is_garbled) = decode(&bytes);

    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut reading = match (is_json || !is_notes).then(|| json(&text)) {
        Some(Ok(Some(reading))) => reading,
        Some(Err(fault)) if is_json && !is_notes => {
            return Err(Error::invalid(format!("{} {fault}.", path.display()), KNOWN));
        }
        _ if is_notes => markdown::read(&text, &stem),
        _ => return Ok(None),
    };
    if is_garbled {
        leave_out_garbled(&mut reading);
    }
    Ok(Some(reading))
}

/// Decodes text and normalises its line endings to `\n`. The flag is true if any bytes were
/// invalid.
fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    (text.replace("\r\n", "\n").replace('\r', "\n"), had_errors)
}

fn leave_out_garbled(reading: &mut FileNotes) {
    let is_garbled = |text: &&String| text.contains(char::REPLACEMENT_CHARACTER);
    for note in std::mem::take(&mut reading.notes).iter() {
        match [&note.entity, &note.label, &note.text].iter().any(is_garbled) {
            true => reading.leave_out(note.place, "It is not UTF-8; save the file as UTF-8."),
            false => reading.notes.push(note),
        }
    }
}

/// The top-level arrays of a JSON export. Which of them are present shows which tool wrote it.
#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow)]
    entities: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    relations: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    memories: Option<Vec<&'a RawValue>>,
}

/// Reads a JSON or JSON Lines export. An error is a phrase to follow the file's name, such as "is
/// empty".
fn json(text: &str) -> Result<Option<FileNotes>, String> {
    let start = text.trim_start();
    if start.is_empty() {
        return Err("is empty".into());
    }
    if start.starts_with("{\"baton_export\"") {
        return Err(
            "is a Baton export, which must be named itself, and be as it was written".into()
        );
    }
    match serde_json::from_str(text) {
        Ok(Export { memories: Some(memories), .. }) => Ok(Some(memory_service::export(&memories))),
        Ok(Export { entities: Some(entities), relations, .. }) => {
            Ok(Some(graph::export(&entities, &relations.unwrap_or_default())))
        }
        whole => match (graph::lines(text), whole) {
            (None, Err(error)) if !error.is_data() => Err(format!("is not whole JSON: {error}")),
            (reading, _) => Ok(reading),
        },
    }
}
