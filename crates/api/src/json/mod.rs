//! Untrusted JSON, kept as text rather than parsed.
//!
//! A parsed tree can take 150 times the memory of its text. So a request is passed around as [`Json`], a session's
//! state is never parsed, and anything that is parsed is first checked against a limit on its number of items.

mod node;
mod packed;
#[cfg(test)]
mod tests;
mod tree;

use std::borrow::Cow;
use std::ops::Deref;

use json_event_parser::{JsonEvent, SliceJsonParser, WriterJsonSerializer};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

pub use self::node::{Field, Node, Reformatted};
pub use self::packed::Packed;
pub(crate) use self::tree::ItemCounter;
pub use self::tree::parse_json;
use crate::{Error, Result, limits};

/// The nesting limit for a whole request: the limit for an argument, plus room for the protocol's own wrapping.
const REQUEST_DEPTH: usize = limits::JSON_DEPTH + 10;
/// A key that serde_json reserves for internal use. It refuses JSON that contains this key, even as a `RawValue`.
const RAW_TEXT_KEY: &str = "$serde_json::private::RawValue";

/// One JSON value, stored as compact text. Its numbers and the order of its keys are kept exactly as given.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    /// Validates untrusted JSON and compacts it. Whitespace and needless escapes are removed, so they do not count
    /// towards size limits.
    pub fn read(text: &[u8]) -> Result<Self> {
        Self::compact(text, REQUEST_DEPTH)
    }

    pub(crate) fn compact(text: &[u8], deepest: usize) -> Result<Self> {
        limits::REQUEST.check(text.len())?;
        let mut compact = WriterJsonSerializer::new(Vec::with_capacity(text.len()));
        scan(text, deepest, |event| compact.serialize_event(event).map_err(unreadable))?;
        let compact = String::from_utf8(compact.finish().map_err(unreadable)?);
        Self::from_text(compact.map_err(unreadable)?)
    }

    /// Wraps JSON text that Baton wrote itself, without compacting it or checking limits.
    pub fn from_text(text: String) -> Result<Self> {
        RawValue::from_string(text).map(Self).map_err(Error::internal)
    }

    pub fn of(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        to_raw_value(value).map(Self).map_err(Error::internal)
    }

    pub fn object<'a>(fields: impl IntoIterator<Item = Field<'a>>) -> Result<Self> {
        let text = serde_json::to_string(&node::Fields(Vec::from_iter(fields)));
        Self::from_text(text.map_err(Error::internal)?)
    }

    pub fn is_null(&self) -> bool {
        self.get() == "null"
    }

    pub fn is_object(&self) -> bool {
        self.get().starts_with('{')
    }

    /// Removes a field from an object and returns its value. If the name occurs twice, the last value is returned.
    pub fn remove(&mut self, is_named: impl Fn(&str) -> bool) -> Result<Option<Self>> {
        let mut fields = Node::fields(self)?;
        let Some((_, removed)) = fields.extract_if(.., |(name, _)| is_named(name)).last() else {
            return Ok(None);
        };
        let removed = removed.to_owned().into();
        *self = Self::object(fields)?;
        Ok(Some(removed))
    }

    /// Returns a copy of this object with the field `name` set to `value`.
    pub fn with(&self, name: &str, value: &RawValue) -> Result<Self> {
        let others = Node::fields(self)?.into_iter().filter(|(other, _)| other != name);
        Self::object(others.chain([(name.to_owned(), value)]))
    }
}

/// Visits each token of JSON text, and fails at the first that is malformed or nested too deeply.
fn scan<'a>(
    text: &'a [u8],
    deepest: usize,
    mut visit: impl FnMut(JsonEvent<'a>) -> Result<()>,
) -> Result<()> {
    let (mut parser, mut depth) = (SliceJsonParser::new(text), 0);
    loop {
        let event = parser.parse_next().map_err(unreadable)?;
        match event {
            JsonEvent::StartArray | JsonEvent::StartObject if depth == deepest => {
                return Err(limits::too_deep());
            }
            JsonEvent::StartArray | JsonEvent::StartObject => depth += 1,
            JsonEvent::EndArray | JsonEvent::EndObject => depth -= 1,
            JsonEvent::ObjectKey(key) if key == RAW_TEXT_KEY => return Err(reserved(&key)),
            JsonEvent::Eof => return Ok(()),
            _ => {}
        }
        visit(event)?;
    }
}

fn reserved(key: &str) -> Error {
    let cause = format!("The key `{key}` is reserved, and could not be given back as it came.");
    Error::invalid(cause, "Rename it, or give that JSON as a string.")
}

fn unreadable(error: impl ToString) -> Error {
    let cause = format!("The JSON could not be read: {:.300}.", error.to_string());
    Error::invalid(cause, "Correct it and try again.")
}

impl Deref for Json {
    type Target = RawValue;

    fn deref(&self) -> &RawValue {
        &self.0
    }
}

impl From<Box<RawValue>> for Json {
    fn from(text: Box<RawValue>) -> Self {
        Self(text)
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::of(&value).expect("every value can be written")
    }
}

impl JsonSchema for Json {
    fn inline_schema() -> bool {
        Value::inline_schema()
    }

    fn schema_name() -> Cow<'static, str> {
        Value::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Value::json_schema(generator)
    }
}
