//! What passes over the socket, one JSON value a line: the daemon's [`Greeting`], then a [`Reply`] to each [`Request`].
//!
//! Clients outlive daemons and the reverse, so fields here are only ever added, and added ones are optional.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Error;
use crate::conversation::Clues;

#[derive(Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub version: semver::Version,
    pub pid: u32,
}

/// Who is on the other end, beyond being the socket's owner. It comes from a client's configuration or shell.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    #[default]
    Person,
    /// The person, on their word, from inside the named agent's shell.
    PersonInShellOf(String),
    Agent(String),
}

/// Where calls come from.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    pub identity: Identity,
    /// The working directory.
    #[serde(default, with = "any_path")]
    pub folder: Option<PathBuf>,
    /// `--workspace`: a path or an id, which stands in for the working directory.
    pub workspace: Option<String>,
    /// Names one `baton mcp` process, so that the daemon can remember what it was shown.
    pub run: Option<String>,
    /// What may tell which of the agent's conversations this is.
    #[serde(default)]
    pub clues: Box<Clues>,
    /// When a hook that needs a verdict stops waiting for it. Such a call runs no git and registers nothing.
    pub deadline: Option<jiff::Timestamp>,
}

/// A path as text or, where it is not Unicode, as the system's own bytes.
mod any_path {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Form {
        Text(String),
        Bytes(OsString),
    }

    pub fn serialize<S: Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
        let text = path.clone().map(|path| path.into_os_string().into_string());
        text.map(|text| text.map_or_else(Form::Bytes, Form::Text)).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<PathBuf>, D::Error> {
        Ok(Option::deserialize(from)?.map(|form| match form {
            Form::Text(text) => text.into(),
            Form::Bytes(bytes) => bytes.into(),
        }))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    /// A write sent twice under one id is applied once.
    pub id: String,
    pub origin: Origin,
    pub operation: String,
    pub input: Box<RawValue>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Output(Box<RawValue>),
    Error(Error),
}

pub fn write_line(mut writer: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    writer.write_all(&line)?;
    writer.flush()
}

pub enum Line {
    Whole(Vec<u8>),
    /// The two ends of a line past the limit, which may still say which request it was.
    TooLong(Vec<u8>),
    End,
}

/// Reads one line, holding no more than `limit` bytes of it.
pub fn read_line(reader: &mut impl BufRead, limit: usize) -> io::Result<Line> {
    const END: usize = 512;
    let mut line = Vec::new();
    reader.take((limit as u64).saturating_add(1)).read_until(b'\n', &mut line)?;
    if line.len() <= limit || line.ends_with(b"\n") {
        return Ok(if line.is_empty() { Line::End } else { Line::Whole(line) });
    }
    loop {
        let is_over =
            line.ends_with(b"\n") || reader.take(1 << 16).read_until(b'\n', &mut line)? == 0;
        if line.len() > 2 * END {
            line.drain(END..line.len() - END);
        }
        if is_over {
            return Ok(Line::TooLong(line));
        }
    }
}
