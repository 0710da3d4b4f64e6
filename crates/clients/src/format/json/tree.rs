//! Parses and edits JSON as a syntax tree that preserves comments and spacing.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use crate::format::{EditError, text};

/// The dialect of JSON that a client accepts. Set-up does not edit a file that the client itself would reject.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Strict,
    Commented,
    /// JSON with comments and trailing commas.
    Relaxed,
}

impl Syntax {
    /// Parses `text`, and returns the document and its top-level object. The document must be kept alive while any of
    /// its nodes is used.
    pub(super) fn parse(self, text: &str) -> Result<(CstRootNode, CstObject), EditError> {
        let options = ParseOptions {
            allow_comments: self != Self::Strict,
            allow_trailing_commas: self == Self::Relaxed,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let document = CstRootNode::parse(text, &options)
            .map_err(|error| format!("is not valid JSON: {error}"))?;
        let root = document.object_value_or_create().ok_or("does not hold a JSON object")?;
        Ok((document, root))
    }

    pub fn value(self, text: &str) -> Result<Value, EditError> {
        let (_document, root) = self.parse(text)?;
        Ok(root.to_serde_value().unwrap_or_default())
    }

    /// The parsed contents of a file, or null if it cannot be read or parsed.
    pub fn peek(self, path: &Path) -> Value {
        self.value(&text::peek(path)).unwrap_or_default()
    }
}

/// Finds an object's property. If the key occurs twice, the last is returned, as JSON parsers do.
pub fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object
        .properties()
        .into_iter()
        .rfind(|property| property.decoded_name().as_deref() == Some(key))
}

pub fn value(object: &CstObject, key: &str) -> Option<Value> {
    property(object, key)?.value()?.to_serde_value()
}

pub fn object(parent: &CstObject, key: &str) -> Option<CstObject> {
    property(parent, key)?.object_value()
}

pub fn array(parent: &CstObject, key: &str) -> Option<CstArray> {
    property(parent, key)?.array_value()
}

pub fn object_or_new(parent: &CstObject, key: &str) -> Result<CstObject, EditError> {
    let node = node_or(parent, key, CstInputValue::Object(Vec::new()));
    node.and_then(|node| node.as_object())
        .ok_or_else(|| format!("has a `{key}` that is not an object"))
}

pub fn array_or_new(parent: &CstObject, key: &str) -> Result<CstArray, EditError> {
    let node = node_or(parent, key, CstInputValue::Array(Vec::new()));
    node.and_then(|node| node.as_array()).ok_or_else(|| format!("has a `{key}` that is not a list"))
}

fn node_or(parent: &CstObject, key: &str, empty: CstInputValue) -> Option<CstNode> {
    let Some(property) = property(parent, key) else { return parent.append(key, empty).value() };
    if property.value()?.as_null_keyword().is_some() {
        property.set_value(empty);
    }
    property.value()
}

/// Sets an object's property. If it already has an equal value, its text is left untouched.
pub fn set(object: &CstObject, key: &str, new: &Value) {
    match property(object, key) {
        None => drop(object.append(key, input(new))),
        Some(_) if value(object, key).as_ref() == Some(new) => {}
        Some(property) => property.set_value(input(new)),
    }
}

/// Removes the property `key` if it is an empty object or list without comments, unless it existed before set-up.
pub fn prune(parent: &CstObject, key: &str, former_parent: &Value) {
    if let Some(property) = property(parent, key)
        && property.value().is_some_and(|value| is_bare(&value.to_string()))
    {
        match former_parent.get(key) {
            None => property.remove(),
            Some(Value::Array(_)) => property.set_value(CstInputValue::Array(Vec::new())),
            Some(Value::Object(_)) => property.set_value(CstInputValue::Object(Vec::new())),
            Some(other) => property.set_value(input(other)),
        }
    }
}

pub fn is_bare(text: &str) -> bool {
    matches!(text.split_whitespace().collect::<String>().as_str(), "{}" | "[]")
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
