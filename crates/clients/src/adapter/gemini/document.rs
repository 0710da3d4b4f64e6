//! Reads Gemini CLI's older session files. Each is one JSON document that is rewritten at every change, so it is always
//! read from the start.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::session::Messages;
use crate::session::builder::Builder;
use crate::session::json::Object;
use crate::session::log::Format;
use crate::session::{Effort, QUICK_BYTES, Reading, SessionFile};

pub fn read(session: &SessionFile, effort: Effort) -> io::Result<Reading> {
    let file = File::open(&session.path)?;
    let mut document = Document::default();
    Messages::begin(session, &mut document.builder);
    let most = if effort == Effort::Quick { QUICK_BYTES } else { u64::MAX };
    let is_partial = file.metadata()?.len() > most;
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(file.take(most)));
    match (&mut document).deserialize(&mut json) {
        Err(error) if error.is_io() => return Err(error.into()),
        // If the document is cut short, keep the messages that were read before the break.
        _ if is_partial => document.builder.skip_ahead(),
        _ => {}
    }
    Ok(document.builder.into_reading())
}

/// A serde visitor that streams through the document's messages, holding only one in memory at a time.
#[derive(Default)]
struct Document {
    messages: Messages,
    builder: Builder,
}

impl<'de> DeserializeSeed<'de> for &mut Document {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Document {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a session or its messages")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            match &*name {
                "messages" => fields.next_value_seed(&mut *self)?,
                "kind" => {
                    let kind: Box<RawValue> = fields.next_value()?;
                    if kind.get() == r#""subagent""# {
                        self.builder.mark_subagent_file();
                    }
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut messages: A) -> Result<(), A::Error> {
        while let Some(message) = messages.next_element::<Box<RawValue>>()? {
            let message = Object::parse(message.get()).unwrap_or_default();
            self.messages.message(&message, &mut self.builder);
        }
        Ok(())
    }
}
