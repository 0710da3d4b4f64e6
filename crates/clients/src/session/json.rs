//! A JSON object whose fields are parsed only when asked for.
//!
//! Clients may change their session formats at any time, so a field that is missing or has an unexpected type reads as
//! empty instead of failing the whole record. Large fields that are not asked for are never copied.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

#[derive(Default)]
pub struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok().map(Self)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether the field is there and not null.
    pub fn has(&self, key: &str) -> bool {
        self.raw(key) != "null"
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.raw(key) == "true"
    }

    pub fn text(&self, key: &str) -> String {
        serde_json::Deserializer::from_str(self.raw(key))
            .deserialize_bytes(LossyText)
            .unwrap_or_default()
    }

    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)).ok()
    }

    pub fn time(&self, key: &str) -> Option<Timestamp> {
        self.get(key)
    }

    pub fn object(&self, key: &str) -> Self {
        Self::parse(self.raw(key)).unwrap_or_default()
    }

    /// The objects in the list under `key`. Items that are not objects are skipped.
    pub fn list(&self, key: &str) -> Vec<Self> {
        let items: Vec<&RawValue> = self.get(key).unwrap_or_default();
        items.into_iter().filter_map(|item| Self::parse(item.get())).collect()
    }

    /// The texts of a field that is either a string or a list of parts with `text`. Reasoning is left out.
    pub fn texts(&self, key: &str) -> Vec<String> {
        if self.raw(key).starts_with('"') {
            return vec![self.text(key)];
        }
        let parts = self.list(key).into_iter();
        let spoken = parts.filter(|part| part.has("text") && !part.is_true("thought"));
        spoken.map(|part| part.text("text")).collect()
    }

    /// A field's raw JSON text, or `null` if it is missing.
    pub fn raw(&self, key: &str) -> &'a str {
        self.0.get(key).map_or("null", |value| value.get())
    }
}

/// A serde visitor that reads a string lossily. JavaScript clients can cut a string in the middle of a surrogate pair,
/// which `String` would reject.
struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
