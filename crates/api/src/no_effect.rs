//! Arguments that are accepted only because programs written for similar daemons send them.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const KEYWORD: &str = "x-no-effect";

/// An argument whose type is checked, and whose value no handler can read.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct NoEffect<T>(T);

/// Whether this is the schema of a [`NoEffect`] argument.
pub fn has_no_effect(schema: &Value) -> bool {
    schema.get(KEYWORD).is_some()
}

impl<T: JsonSchema> JsonSchema for NoEffect<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("NoEffect_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        schema.insert("description".into(), "Accepted, and has no effect.".into());
        schema.insert(KEYWORD.into(), true.into());
        schema
    }
}
