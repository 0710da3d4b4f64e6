//! The `more_tools` tool, which finds and calls the tools that the core set leaves out. Calls through it get the same
//! permission checks as any other.

use std::cmp::Reverse;

use baton_api::{Error, Json, Result, Spec, conform_to, parse_json};
use heck::ToSnakeCase;
use rmcp::model::{JsonObject, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::{annotations, beyond_core};

pub const NAME: &str = "more_tools";

const MOST_FOUND: usize = 5;
const HOW_TO_CALL: &str = "Call more_tools with `name` and `arguments`, which may be {}.";

pub fn tool() -> Tool {
    let description = format!(
        "Use for any Baton tool that a reply names, and for work lists, rules, approvals, artefacts, leases, cases, \
         sessions or fact history. `name` with `arguments` calls one; `name` alone describes it; `query` finds one. \
         Example: {}",
        json!({ "name": "list_work", "arguments": { "status": "blocked" } })
    );
    Tool::new(NAME, description, schema()).annotate(annotations(&Vec::from_iter(beyond_core())))
}

fn schema() -> JsonObject {
    let properties = json!({
        "name": { "type": "string" },
        "arguments": { "type": "object" },
        "query": { "type": "string" },
    });
    JsonObject::from_iter([("type".into(), "object".into()), ("properties".into(), properties)])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    name: Option<String>,
    arguments: Option<Value>,
    query: Option<String>,
}

pub enum FinderRequest {
    Call(&'static Spec, Json),
    Described(Value),
}

pub fn read(mut input: Json) -> Result<FinderRequest> {
    let misused = |cause: String| {
        Error::invalid(cause, "Give `name`, with that tool's own arguments inside `arguments`.")
    };
    let mut given = input.remove(|name| name.eq_ignore_ascii_case("arguments"))?;
    let object =
        given.take_if(|given| given.is_object()).or_else(|| object_in_text(given.as_ref()?));
    let mut input: JsonObject = parse_json(input.get().as_bytes())?;
    if let Some(other) = given.filter(|_| object.is_none()) {
        input.insert("arguments".to_owned(), parse_json(other.get().as_bytes())?);
    }
    let has_query = input.contains_key("query");
    let Input { name, arguments, query } =
        serde_path_to_error::deserialize(conform_to(&schema().into(), input)?)
            .map_err(|error| misused(format!("{NAME}: {:.300}.", error.to_string())))?;
    let arguments = match arguments {
        // A string that was not converted is not a valid JSON object. Parse it anyway, to report the parser's error.
        Some(Value::String(json)) => Some(Json::read(json.as_bytes())?),
        other => object.or(other.map(Json::from)),
    };
    Ok(match (name.as_deref().map(operation).transpose()?, arguments) {
        (Some(spec), Some(arguments)) => FinderRequest::Call(spec, arguments),
        (Some(spec), None) if spec.access.is_for_agents() => {
            FinderRequest::Described(in_full(&[spec]))
        }
        (Some(spec), None) => return Err(super::call::not_a_tool(spec)),
        (None, Some(_)) if !has_query => return Err(misused("`name` is missing.".into())),
        (None, _) => {
            FinderRequest::Described(match search(&query.unwrap_or_default()).as_slice() {
                [] => in_brief(),
                found => in_full(found),
            })
        }
    })
}

fn object_in_text(json: &Json) -> Option<Json> {
    let text: String = serde_json::from_str(json.get()).ok()?;
    Json::read(text.as_bytes()).ok().filter(Json::is_object)
}

/// Looks up an operation by a name that a model gave, which may have the prefix that its client shows, as in
/// `mcp__baton__resume`.
fn operation(name: &str) -> Result<&'static Spec> {
    let name = format!("{name:.80}").to_snake_case();
    baton_api::operation(name.split_once("baton_").map_or(&name, |(_, own)| own))
}

/// The tools that share most words with the query. A word in a name counts double.
fn search(query: &str) -> Vec<&'static Spec> {
    let wanted = stems(query);
    let shared = |text| stems(text).iter().filter(|stem| wanted.contains(stem)).count();
    let scored = beyond_core().map(|spec| (2 * shared(spec.name) + shared(spec.help), spec));
    let mut scored: Vec<_> = scored.filter(|(score, _)| *score > 0).collect();
    scored.sort_by_key(|(score, _)| Reverse(*score));
    scored.into_iter().take(MOST_FOUND).map(|(_, spec)| spec).collect()
}

/// Crude word stems for matching tools: the first four letters, so that "leases" matches "lease". "Artifact" is first
/// respelt as "artefact".
fn stems(text: &str) -> Vec<String> {
    let text = format!("{text:.500}").to_lowercase().replace("artifact", "artefact");
    let words = text.split(|c: char| !c.is_alphanumeric());
    let telling = words.filter(|word| word.len() > 2 && !["the", "and", "for"].contains(word));
    let mut stems: Vec<_> = telling.map(|word| format!("{word:.4}")).collect();
    stems.sort();
    stems.dedup();
    stems
}

fn in_full(specs: &[&Spec]) -> Value {
    let describe = |spec: &&Spec| json!({ "name": spec.name, "description": spec.help, "arguments": spec.listed_schema() });
    json!({ "tools": Vec::from_iter(specs.iter().map(describe)), "next_step": HOW_TO_CALL })
}

fn in_brief() -> Value {
    let tools = beyond_core().map(|spec| json!({ "name": spec.name, "description": spec.help }));
    json!({ "tools": Vec::from_iter(tools), "next_step": format!("`name` alone gives a schema. {HOW_TO_CALL}") })
}
