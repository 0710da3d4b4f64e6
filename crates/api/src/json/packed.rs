//! Stores a record's free-form JSON compactly, since many records may be in memory at once.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Json;

/// A `T`, such as a list of JSON values, that is stored as JSON text and parsed only when it is needed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Packed<T> {
    text: Json,
    #[serde(skip)]
    kind: PhantomData<T>,
}

impl<T: DeserializeOwned + Default> Packed<T> {
    pub fn unpack(&self) -> T {
        // Parsing should not fail, since this text was serialised from a `T`.
        serde_json::from_str(self.text.get()).unwrap_or_default()
    }
}

impl<T> Packed<T> {
    pub fn is_empty(&self) -> bool {
        matches!(self.text.get(), "[]" | "{}")
    }
}

impl<T: Serialize> From<T> for Packed<T> {
    fn from(value: T) -> Self {
        Self { text: Json::of(&value).expect("JSON values can be written"), kind: PhantomData }
    }
}

impl<T: Serialize + Default> Default for Packed<T> {
    fn default() -> Self {
        T::default().into()
    }
}

impl<T> PartialEq for Packed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.text.get() == other.text.get()
    }
}

impl<T: JsonSchema> JsonSchema for Packed<T> {
    fn inline_schema() -> bool {
        T::inline_schema()
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        T::schema_id()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}
