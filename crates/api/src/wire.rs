//! The protocol on the daemon's socket, one JSON value per line: the daemon sends a [`Greeting`], then a [`Reply`] to
//! each [`Request`].
//!
//! A client and a daemon may be of different versions, so fields may only be added, and new fields must be optional.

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

/// Who is calling over the socket: the person or a named agent. It is taken from a coding agent's configuration or from
/// the shell's variables.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    #[default]
    Person,
    /// The person, who passed `--as-person` in a shell that belongs to the named agent.
    PersonInShellOf(String),
    Agent(String),
}

/// Who is making a client's calls, and from which folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    pub identity: Identity,
    /// The working directory.
    #[serde(default, with = "any_path")]
    pub folder: Option<PathBuf>,
    /// The value of `--workspace`: a path or an id, used instead of the working directory to choose the project.
    pub workspace: Option<String>,
    /// Identifies one `baton mcp` process, so that the daemon can remember which records it has shown to that process.
    pub run: Option<String>,
    /// Details that help the daemon work out which of the agent's conversations is calling.
    #[serde(default)]
    pub clues: Box<Clues>,
    /// The time at which the calling hook stops waiting for a verdict. To be quick, a call with a deadline runs no git
    /// commands and registers no agent or project.
    pub deadline: Option<jiff::Timestamp>,
    /// The time at which the calling hook stops waiting for a brief. What git has not said well before then is
    /// reported as not checked.
    pub answer_by: Option<jiff::Timestamp>,
}

/// Serialises a path as a string or, if it is not valid Unicode, as the OS's raw bytes.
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
    /// A unique id for the request. A write that is sent twice with the same id is applied only once.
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
    /// The line was over the limit. Only its start and end are kept, since they may contain the request's id.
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
