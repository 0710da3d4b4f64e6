//! Converts a tool argument to the type that its schema asks for, when the intended value is obvious.
//!
//! Models send `"5"` for 5, a single item for a list, and `""` for an argument that they mean to leave out. A value
//! that is not obvious is left unchanged, so that the error quotes what was really sent.

use serde_json::{Map, Number, Value};

use super::snake_case;
use crate::json::ItemCounter;
use crate::{Code, Result};

/// The argument that is never converted, because a session's state must be returned exactly as it was saved.
pub const OPAQUE: &str = "state";
/// Arguments that hold text to store or search for. In these, "null" is an ordinary word and whitespace is significant.
const LITERAL: [&str; 3] = ["text", "query", "search"];
/// String arguments that often contain JSON. Some clients parse that JSON, and send an object instead of the string.
const OFTEN_JSON: [&str; 5] = ["value", "new_value", "canonical_value", "text", "package"];
/// Above roughly this size, an `f64` cannot represent every integer.
const LARGEST_EXACT: f64 = 1e15;

/// Converts the arguments of one call to the types in their schemas.
#[derive(Default)]
pub struct Conformer {
    pub item_counter: ItemCounter,
}

impl Conformer {
    /// Converts one argument or object field. Returns `None` if the value means "not given", as an empty string may.
    pub fn field(
        &mut self,
        name: &str,
        schema: &Value,
        is_required: bool,
        value: Value,
    ) -> Result<Option<Value>> {
        if !is_required && means_nothing(name, schema, &value) {
            return Ok(None);
        }
        if name == OPAQUE {
            return Ok(Some(value));
        }
        Ok(Some(match self.value(schema, value)? {
            json @ (Value::Array(_) | Value::Object(_)) if OFTEN_JSON.contains(&name) => {
                if schema["type"] == "string" { json.to_string().into() } else { json }
            }
            value => value,
        }))
    }

    pub fn value(&mut self, schema: &Value, value: Value) -> Result<Value> {
        if takes_any_json(schema) {
            return Ok(value);
        }
        if let Some(member) = value.as_str().and_then(|text| enum_member(schema, text)) {
            return Ok(member.into());
        }
        let value = self.parsed(schema, value)?;
        let choices = choices(schema);
        let schema = choices.iter().find(|choice| fits(choice, &value)).unwrap_or(&choices[0]);
        match (schema["type"].as_str(), value) {
            (None, value) | (_, value @ Value::Null) => Ok(value),
            (Some("array"), value) => self.list(&schema["items"], value),
            (Some("object"), Value::Object(fields)) => self.object(schema, fields),
            (Some("object"), Value::Array(items)) if items.is_empty() => Ok(Map::new().into()),
            (_, Value::Array(mut items)) if items.len() == 1 => self.value(schema, items.remove(0)),
            (Some(wanted), value) => Ok(scalar(wanted, &value).unwrap_or(value)),
        }
    }

    fn list(&mut self, item: &Value, value: Value) -> Result<Value> {
        let items = match value {
            Value::Array(items) => items,
            Value::String(text) if is_broken_list(&text) => return Ok(text.into()),
            Value::String(names) if enum_members(item).next().is_some() => {
                self.item_counter.spend(names.matches(',').count())?;
                names.split(',').map(Value::from).collect()
            }
            one => vec![one],
        };
        items.into_iter().map(|value| self.value(item, value)).collect()
    }

    /// Converts an object's known fields. Unknown fields are left for deserialisation to keep or reject.
    fn object(&mut self, schema: &Value, mut given: Map<String, Value>) -> Result<Value> {
        let Some(properties) = schema["properties"].as_object() else { return Ok(given.into()) };
        let mut fields = Map::new();
        for spelling in Vec::from_iter(given.keys().cloned()) {
            let name = Some(snake_case(&spelling))
                .filter(|name| properties.contains_key(name))
                .filter(|name| !given.contains_key(name) && !fields.contains_key(name))
                .unwrap_or_else(|| spelling.clone());
            let value = given[&spelling].take();
            let value = match properties.get(&name) {
                Some(property) => {
                    self.field(&name, property, required(schema).any(|one| one == name), value)?
                }
                None => Some(value),
            };
            fields.extend(value.map(|value| (name, value)));
        }
        Ok(fields.into())
    }

    /// Parses a string that contains a JSON list or object, if the schema accepts a list or object.
    fn parsed(&mut self, schema: &Value, value: Value) -> Result<Value> {
        let uses = || choices(schema).iter().flat_map(|choice| [choice, &choice["items"]]);
        let uses = || uses().flat_map(choices).filter(|choice| choice["type"] != "string");
        let json = value.as_str().map(str::trim).filter(|text| text.starts_with(['[', '{']));
        let is_wanted =
            uses().any(|choice| choice["type"] == "array" || choice["type"] == "object");
        let Some(json) = json.filter(|_| is_wanted).map(str::as_bytes) else { return Ok(value) };

        match self.item_counter.parse(json) {
            Ok(parsed) if uses().any(|choice| fits(choice, &parsed)) => Ok(parsed),
            Err(error) if error.code == Code::TooLarge => Err(error),
            _ => Ok(value),
        }
    }
}

/// Whether `value` is a model's way of leaving an optional argument blank.
fn means_nothing(name: &str, schema: &Value, value: &Value) -> bool {
    let takes = |wanted: &str| choices(schema).iter().any(|choice| choice["type"] == wanted);
    match value {
        Value::Null => true,
        Value::String(text) if LITERAL.contains(&name) => text.is_empty(),
        Value::String(text) if takes("string") => matches!(text.trim(), "" | "null"),
        Value::String(text) => ["", "null", "none", "undefined"]
            .iter()
            .any(|word| text.trim().eq_ignore_ascii_case(word)),
        Value::Array(items) => items.is_empty() && !takes("array") && !takes("object"),
        Value::Object(fields) => fields.is_empty() && !takes("object"),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Converts between strings, numbers and booleans. Returns `None` if `value` has no obvious meaning as the `wanted`
/// type.
fn scalar(wanted: &str, value: &Value) -> Option<Value> {
    let text = match value {
        Value::String(_) if wanted == "string" => return None,
        Value::String(text) => text.trim().to_owned(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        // Items of `completed_work` may be `{text, evidence}`, and models copy that shape to lists that take plain
        // strings.
        Value::Object(fields) if fields.len() == 1 => fields.get("text")?.as_str()?.to_owned(),
        _ => return None,
    };
    match wanted {
        "string" => Some(text.into()),
        "number" => text.parse().ok().map(Value::Number),
        "integer" => text.parse().ok().map(whole),
        "boolean" => match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Some(true.into()),
            "false" | "no" | "0" => Some(false.into()),
            _ => None,
        },
        _ => None,
    }
}

/// Turns a float such as 300.0 into an integer, since some languages send every number as a float.
fn whole(number: Number) -> Value {
    let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < LARGEST_EXACT);
    whole.map_or_else(|| number.into(), |whole| (whole as i64).into())
}

/// Finds the enum value that matches `text`, ignoring letter case and separators.
fn enum_member<'a>(schema: &'a Value, text: &str) -> Option<&'a str> {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| !"-_ ".contains(*c)).map(|c| c.to_ascii_lowercase())
    }
    enum_members(schema).find(|member| letters(member).eq(letters(text.trim())))
}

fn enum_members(schema: &Value) -> impl Iterator<Item = &str> {
    schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Whether `text` looks like an attempt at a JSON list with a syntax error. Text such as "[WIP] Add login" does not.
fn is_broken_list(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix('[');
    inside.is_some_and(|inside| inside.trim_start().starts_with(['"', '\'', '{']))
}

/// The alternatives under a schema's `anyOf` or `oneOf`, or else just the schema itself. The result is never empty.
fn choices(schema: &Value) -> &[Value] {
    let listed = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    listed.filter(|listed| !listed.is_empty()).map_or(std::slice::from_ref(schema), Vec::as_slice)
}

/// Whether this is the schema of an argument that takes any JSON; see [`crate::schema::TextOrObject`].
fn takes_any_json(schema: &Value) -> bool {
    matches!(choices(schema), [_, object] if object["type"] == "object" && object["properties"].is_null())
}

fn fits(schema: &Value, value: &Value) -> bool {
    match value {
        Value::String(_) => schema["type"] == "string",
        Value::Array(_) => schema["type"] == "array",
        Value::Object(fields) => {
            let has = |name| fields.keys().any(|field| snake_case(field) == name);
            schema["type"] == "object" && required(schema).all(has)
        }
        _ => false,
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}
