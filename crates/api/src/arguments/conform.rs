//! Giving a value the type that its schema asks for, where its meaning is plain.
//!
//! Models send `"5"` for 5, one item for a list, and `""` for what they mean to leave out. A value whose meaning is not
//! plain stays as it came, so that the error names what was really sent.

use serde_json::{Map, Number, Value};

use super::snake_case;
use crate::json::Allowance;
use crate::{Code, Result};

/// A session's state comes back exactly as it went in, whatever its type.
pub const OPAQUE: &str = "state";
/// Text to keep or to look for, in which "null" is a word and a space counts.
const LITERAL: [&str; 3] = ["text", "query", "search"];
/// Text that is often JSON, and that some clients parse before they send it.
const OFTEN_JSON: [&str; 5] = ["value", "new_value", "canonical_value", "text", "package"];
/// Beyond this, a float does not hold every whole number.
const LARGEST_EXACT: f64 = 1e15;

/// Conforms the values of one call.
#[derive(Default)]
pub struct Conformer {
    pub allowance: Allowance,
}

impl Conformer {
    /// The value of an argument or of an object's field, or `None` if it stands for leaving that out.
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
                self.allowance.spend(names.matches(',').count())?;
                names.split(',').map(Value::from).collect()
            }
            one => vec![one],
        };
        items.into_iter().map(|value| self.value(item, value)).collect()
    }

    /// Unknown fields stay, for the input's own type to keep or refuse.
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

    /// The list or object that a string holds as JSON, if the schema has a use for it.
    fn parsed(&mut self, schema: &Value, value: Value) -> Result<Value> {
        let uses = || choices(schema).iter().flat_map(|choice| [choice, &choice["items"]]);
        let uses = || uses().flat_map(choices).filter(|choice| choice["type"] != "string");
        let json = value.as_str().map(str::trim).filter(|text| text.starts_with(['[', '{']));
        let is_wanted =
            uses().any(|choice| choice["type"] == "array" || choice["type"] == "object");
        let Some(json) = json.filter(|_| is_wanted).map(str::as_bytes) else { return Ok(value) };

        match self.allowance.parse(json) {
            Ok(parsed) if uses().any(|choice| fits(choice, &parsed)) => Ok(parsed),
            Err(error) if error.code == Code::TooLarge => Err(error),
            _ => Ok(value),
        }
    }
}

/// Whether `value` is one of the ways in which an optional argument is left blank.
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

/// The value as a text, a number or a boolean, if it is another of those and plainly means one.
fn scalar(wanted: &str, value: &Value) -> Option<Value> {
    let text = match value {
        Value::String(_) if wanted == "string" => return None,
        Value::String(text) => text.trim().to_owned(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        // A completed item may be `{text, evidence}`, and models give the items of other lists that shape too.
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

/// Some languages have no integers, and send 300.0.
fn whole(number: Number) -> Value {
    let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < LARGEST_EXACT);
    whole.map_or_else(|| number.into(), |whole| (whole as i64).into())
}

/// The member of an enumeration that has the letters of `text`, whatever their case and whatever stands between them.
fn enum_member<'a>(schema: &'a Value, text: &str) -> Option<&'a str> {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| !"-_ ".contains(*c)).map(|c| c.to_ascii_lowercase())
    }
    enum_members(schema).find(|member| letters(member).eq(letters(text.trim())))
}

fn enum_members(schema: &Value) -> impl Iterator<Item = &str> {
    schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Text that was meant as a list of several, and is not sound JSON. "[WIP] Add login" is one item.
fn is_broken_list(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix('[');
    inside.is_some_and(|inside| inside.trim_start().starts_with(['"', '\'', '{']))
}

/// A schema's alternatives, or the schema itself. There is always one.
fn choices(schema: &Value) -> &[Value] {
    let listed = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    listed.filter(|listed| !listed.is_empty()).map_or(std::slice::from_ref(schema), Vec::as_slice)
}

/// See [`crate::schema::TextOrObject`].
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
