//! Chooses a MIME type for an artefact that was stored without one.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use mime_guess::mime;

pub const BINARY: &str = "application/octet-stream";
pub const TEXT: &str = "text/plain";
/// How much of a file is searched for a zero byte, which marks it as binary. Git uses the same rule.
const SAMPLE_BYTES: u64 = 8000;

/// The type that the extension of `name` stands for, or else plain text or binary, going by the contents of `file`.
pub fn guess(name: Option<&str>, file: &Path) -> io::Result<String> {
    let mut sample = Vec::new();
    File::open(file)?.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let is_text = !sample.contains(&0);
    // Some extensions of source code, such as `.ts`, are also those of recordings.
    let is_plausible = |guess: &mime::Mime| {
        !is_text || !(guess.type_() == mime::VIDEO || guess.type_() == mime::AUDIO)
    };
    let by_name = name.and_then(|name| mime_guess::from_path(name).first()).filter(is_plausible);
    let by_contents = if is_text { TEXT } else { BINARY };
    Ok(by_name.map_or_else(|| by_contents.to_owned(), |guess| guess.to_string()))
}
