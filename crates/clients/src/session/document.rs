//! Reads a session file that is one JSON document with a list of `messages`. A client rewrites such a file at every
//! change, so it is always read from the start.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::builder::Builder;
use super::json::Object;
use super::{Effort, QUICK_BYTES};

pub enum Part<'a> {
    Message(&'a Object<'a>),
    /// Any other field of the document, with its value as JSON text.
    Field {
        name: &'a str,
        json: &'a str,
    },
}

/// Gives each part of the document to `take`, holding only one in memory at a time.
pub fn read(
    path: &Path,
    effort: Effort,
    builder: &mut Builder,
    mut take: impl FnMut(Part, &mut Builder),
) -> io::Result<()> {
    let file = File::open(path)?;
    let most = if effort == Effort::Quick { QUICK_BYTES } else { u64::MAX };
    let is_partial = file.metadata()?.len() > most;
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(file.take(most)));
    match Parts(&mut |part| take(part, builder)).deserialize(&mut json) {
        Err(error) if error.is_io() => return Err(error.into()),
        // If the document is cut short, keep the messages that were read before the break.
        _ if is_partial => builder.skip_ahead(),
        _ => {}
    }
    Ok(())
}

/// A serde visitor that streams through a document, or through its list of messages.
struct Parts<'a>(&'a mut dyn FnMut(Part));

impl<'de> DeserializeSeed<'de> for Parts<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Parts<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a session or its messages")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            if name == "messages" {
                fields.next_value_seed(Parts(&mut *self.0))?;
            } else {
                let value: Box<RawValue> = fields.next_value()?;
                self.0(Part::Field { name: &name, json: value.get() });
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut messages: A) -> Result<(), A::Error> {
        while let Some(message) = messages.next_element::<Box<RawValue>>()? {
            self.0(Part::Message(&Object::parse(message.get()).unwrap_or_default()));
        }
        Ok(())
    }
}
