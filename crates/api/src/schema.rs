//! Simplifies input schemas to a form that every MCP client accepts.
//!
//! Some clients drop a whole server over a boolean schema, warn about integer formats, or fail on a list of types.
//! Whatever a model does not need is removed too, since the tool list costs tokens on every turn.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Map, Value, json};

use crate::Spec;

pub(crate) fn portable(spec: &Spec) -> Map<String, Value> {
    let mut generator = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let mut schema = (spec.input)(&mut generator);
    RecursiveTransform(simplify).transform(&mut schema);

    let mut root = std::mem::take(schema.ensure_object());
    root.shift_remove("description");
    let properties = root.entry("properties").or_insert_with(|| json!({}));
    if spec.in_workspace {
        properties["workspace"] = json!({ "type": "string" });
    }
    root
}

fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    let null = json!("null");

    if let Some(Value::Array(choices)) = keywords.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != null);
        if let [Value::Object(only)] = choices.as_mut_slice() {
            let only = std::mem::take(only);
            keywords.shift_remove("anyOf");
            for (keyword, value) in only {
                keywords.entry(keyword).or_insert(value);
            }
        }
    }
    if let Some(members) = keywords.get("oneOf").and_then(enum_members) {
        keywords.shift_remove("oneOf");
        keywords.extend([("type".into(), "string".into()), ("enum".into(), members.into())]);
    }
    if let Some(Value::Array(types)) = keywords.get("type")
        && let Some(only) = types.iter().find(|name| **name != null).cloned()
    {
        keywords.insert("type".into(), only);
    }
    if let Some(Value::Array(values)) = keywords.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    keywords.retain(|keyword, value| match keyword.as_str() {
        "title" | "format" | "additionalProperties" => false,
        "minimum" => *value != json!(0),
        "default" => ![json!(null), json!([]), json!(false)].contains(value),
        _ => true,
    });
}

/// Collects an enum's values from a list of alternatives, which is how schemars writes an enum if any variant has a doc
/// comment.
fn enum_members(choices: &Value) -> Option<Vec<Value>> {
    let members = choices.as_array()?.iter().map(|choice| match &choice["const"] {
        Value::Null => choice["enum"].as_array().cloned(),
        member => Some(vec![member.clone()]),
    });
    Some(members.collect::<Option<Vec<_>>>()?.concat())
}

// Supplies the schema for a field that takes any JSON, since not every client accepts the true schema for that. This is
// not a doc comment, because that would be copied into each tool's schema.
#[derive(schemars::JsonSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "only its schema is used")]
pub(crate) enum TextOrObject {
    Text(String),
    Object(Map<String, Value>),
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_portable(schema: &Value, path: &str) {
        assert!(schema.is_object(), "{path} is a boolean schema");
        assert!(
            schema["type"].is_string() || schema["anyOf"].is_array(),
            "{path} has no single type: {schema}"
        );
        assert!(schema.get("$ref").is_none() && schema.get("format").is_none(), "{path}: {schema}");
        if schema["type"] == "array" {
            assert_portable(&schema["items"], &format!("{path}[]"));
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            assert_portable(property, &format!("{path}.{name}"));
        }
        for choice in schema["anyOf"].as_array().into_iter().flatten() {
            assert_portable(choice, path);
        }
    }

    #[test]
    fn every_tool_has_a_portable_schema() {
        for spec in crate::operations().filter(|spec| spec.is_tool()) {
            let schema = Value::Object(spec.tool_schema().clone());
            assert_eq!(schema["type"], "object", "{}", spec.name);
            assert!(spec.name.len() <= 40 && spec.help.len() < 2000, "{}", spec.name);
            assert_portable(&schema, spec.name);
        }
    }
}
