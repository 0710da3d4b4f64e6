//! Reads JSON text one level of nesting at a time, without building a tree.

use std::fmt;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::ser::Error as _;
use serde::{Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{Error, Result, limits};

/// The limit on an object's fields: as many as fit in the largest allowed session state.
const MOST_FIELDS: usize = limits::SESSION_STATE.bytes / r#""":0,"#.len();

pub type Field<'a> = (String, &'a RawValue);

/// The outermost level of a JSON value. Anything nested in it is still unparsed text.
pub enum Node<'a> {
    Object(Vec<Field<'a>>),
    List(Vec<&'a RawValue>),
    Text(String),
    /// A number, a boolean or null.
    Other,
}

impl<'a> Node<'a> {
    pub fn of(json: &'a RawValue) -> Result<Self> {
        let text = json.get();
        match text.as_bytes().first() {
            Some(b'{') => Self::fields(json).map(Self::Object),
            Some(b'[') => serde_json::from_str(text).map(Self::List).map_err(Error::internal),
            Some(b'"') => serde_json::from_str(text).map(Self::Text).map_err(Error::internal),
            _ => Ok(Self::Other),
        }
    }

    /// The fields of a JSON object, in order. The list is empty if the value is not an object.
    pub fn fields(json: &'a RawValue) -> Result<Vec<Field<'a>>> {
        if !json.get().starts_with('{') {
            return Ok(Vec::new());
        }
        json.deserialize_map(FieldsVisitor).map_err(|error| match error.is_data() {
            true => limits::too_many_items(),
            false => super::unreadable(error),
        })
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Vec<Field<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(field) = map.next_entry()? {
            if fields.len() == MOST_FIELDS {
                return Err(A::Error::custom("too many fields"));
            }
            fields.push(field);
        }
        Ok(fields)
    }
}

pub(super) struct Fields<'a>(pub Vec<Field<'a>>);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

/// Serialises JSON text in the serialiser's own layout, such as indented, instead of copying it verbatim.
pub struct Reformatted<'a>(pub &'a RawValue);

impl Serialize for Reformatted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match Node::of(self.0).map_err(S::Error::custom)? {
            Node::Object(fields) => {
                serializer.collect_map(fields.into_iter().map(|(name, value)| (name, Self(value))))
            }
            Node::List(items) => serializer.collect_seq(items.into_iter().map(Self)),
            Node::Text(_) | Node::Other => self.0.serialize(serializer),
        }
    }
}
