//! The OpenAPI 3.1 document, from the operation table.

use baton_api::agent::AutonomyContract;
use baton_api::approval::RequestApproval;
use baton_api::{Access, Method, Operation, Route, Spec, VERSION};
use heck::ToSnakeCase;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::{problem, rest};

pub const PATH: &str = "/openapi.json";

/// The names of numeric arguments that must be at least 1.
const COUNTS: [&str; 7] =
    ["limit", "top_k", "token_budget", "ttl_seconds", "start_line", "end_line", "tail"];
/// The operations that accept a `token_budget` of 0, and treat it as no budget.
const BUDGET_OF_0: [&str; 2] = [AutonomyContract::NAME, RequestApproval::NAME];
/// The names of required string arguments that may be empty.
const VALUES: [&str; 4] = ["value", "new_value", "outcome", "text"];

pub fn document() -> Value {
    let mut outputs = SchemaSettings::draft2020_12()
        .for_serialize()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let mut paths = json!({});
    for spec in baton_api::operations() {
        for (path, route) in rest::routes_of(spec) {
            let method = format!("{:?}", route.method).to_lowercase();
            paths[path][method] = operation(spec, route, &mut outputs);
        }
    }
    let problem = outputs.subschema_for::<problem::Details>();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Baton",
            "version": VERSION,
            "description": "Every operation is at POST /v1/NAME, and some have further routes. \
                            Arguments are also accepted in camelCase, and in another type whose meaning is plain.",
        },
        "servers": [{ "url": "/" }],
        "security": [{ "key": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "key": { "type": "http", "scheme": "bearer", "description": "`baton agent add NAME` makes a key." },
            },
            "parameters": {
                "IdempotencyKey": {
                    "name": "Idempotency-Key",
                    "in": "header",
                    "description": "A write repeated unchanged within a day under one key is applied once.",
                    "schema": { "type": "string" },
                },
            },
            "responses": {
                "Problem": {
                    "description": "A code, the cause and a next step. Nothing was changed.",
                    "content": { problem::MEDIA_TYPE: { "schema": problem } },
                },
            },
            "schemas": outputs.take_definitions(true),
        },
    })
}

fn operation(spec: &Spec, route: Route, outputs: &mut SchemaGenerator) -> Value {
    let (mut parameters, body) = Input::of(spec).place(route);
    if spec.writes {
        parameters.push(json!({ "$ref": "#/components/parameters/IdempotencyKey" }));
    }
    let (tag, who) = match spec.access {
        Access::Agent(capability) => {
            (json!(capability), format!("Needs the {} capability.", json!(capability)))
        }
        Access::AnyAgent => (json!("agents"), "Open to every agent.".to_owned()),
        Access::Local | Access::Person => {
            (json!("person"), "Refused to an agent's key.".to_owned())
        }
    };
    // Operation ids must be unique, so only `POST /v1/NAME` uses the operation's plain name.
    let id = match route.path {
        "" => spec.name.to_owned(),
        path => format!("{:?} {path}", route.method).to_snake_case(),
    };
    let problem = json!({ "$ref": "#/components/responses/Problem" });
    let mut operation = json!({
        "operationId": id,
        "summary": spec.name,
        "description": format!("{}\n\n{who}", spec.help),
        "tags": [tag],
        "parameters": parameters,
        "responses": {
            route.status.to_string(): {
                "description": "The operation's output.",
                "content": { "application/json": { "schema": (spec.output)(outputs) } },
            },
            "4XX": problem,
            "5XX": problem,
        },
    });
    if let Some(body) = body {
        operation["requestBody"] = body;
    }
    operation
}

/// The schema of an operation's arguments. Types are inlined rather than referenced, since a type's schema differs
/// between input and output.
struct Input {
    properties: Map<String, Value>,
    required: Vec<String>,
    takes_unknown: bool,
}

impl Input {
    fn of(spec: &Spec) -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
        let mut schema = (spec.input)(&mut settings.into_generator());
        RecursiveTransform(|schema: &mut Schema| add_bounds(spec, schema)).transform(&mut schema);
        RecursiveTransform(allow_any_json).transform(&mut schema);
        RecursiveTransform(allow_lone_evidence).transform(&mut schema);
        let schema = schema.to_value();
        let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
        if spec.in_workspace {
            let description =
                "A project's path, a workspace id or `global`. Default: the key's one project.";
            let workspace = json!({ "type": "string", "description": description });
            properties.insert("workspace".into(), workspace);
        }
        let required = serde_json::from_value(schema["required"].clone()).unwrap_or_default();
        Self { properties, required, takes_unknown: spec.keeps_unknown_in.is_some() }
    }

    /// Divides the arguments between a route's URL parameters and its request body.
    fn place(self, route: Route) -> (Vec<Value>, Option<Value>) {
        let has_object_body =
            route.body.is_none() && matches!(route.method, Method::Post | Method::Put);
        let (mut parameters, mut body) = (Vec::new(), None);
        let (mut fields, mut required_fields) = (Map::new(), Vec::new());
        for (name, schema) in self.properties {
            let is_required = self.required.contains(&name);
            if route.path.contains(&format!("{{{name}}}")) {
                parameters.push(parameter(&name, "path", true, schema));
            } else if route.body == Some(&name) {
                body = Some(request_body(true, schema));
            } else if !has_object_body {
                parameters.push(parameter(&name, "query", is_required, schema));
            } else if is_required {
                required_fields.push(name.clone());
                fields.insert(name, schema);
            } else {
                fields.insert(name, or_null(schema));
            }
        }
        if has_object_body {
            let schema = json!({
                "type": "object",
                "properties": fields,
                "required": required_fields,
                "additionalProperties": self.takes_unknown,
            });
            body = Some(request_body(!required_fields.is_empty(), schema));
        }
        (parameters, body)
    }
}

/// Adds the minimum values and lengths that handlers enforce but the Rust types do not express. MCP schemas leave these
/// out to save tokens.
fn add_bounds(spec: &Spec, object: &mut Schema) {
    let required = object.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(Value::Object(properties)) = object.get_mut("properties") else { return };
    for (name, schema) in properties.iter_mut().filter(|(_, schema)| schema.is_object()) {
        let is_stored = spec.writes && required.contains(&json!(name));
        let takes_0 = name == "token_budget" && BUDGET_OF_0.contains(&spec.name);
        if COUNTS.contains(&name.as_str()) && !takes_0 {
            schema["minimum"] = json!(1);
        } else if name == "confidence" {
            (schema["minimum"], schema["maximum"]) = (json!(0), json!(1));
        } else if is_stored && schema["type"] == "string" && !VALUES.contains(&name.as_str()) {
            schema["minLength"] = json!(1);
        }
        if schema["format"] == "uint" || schema["format"] == "uint64" {
            schema["maximum"] = json!(u64::MAX);
        }
    }
}

/// Loosens a schema to accept any JSON where the operation does. MCP schemas have to say "string or object" there, or
/// "object" for a session's state.
fn allow_any_json(schema: &mut Schema) {
    let stand_in =
        json!([{ "type": "string" }, { "type": "object", "additionalProperties": true }]);
    if schema.get("anyOf") == Some(&stand_in) {
        schema.remove("anyOf");
    }
    if let Some(Value::Object(state)) = schema.pointer_mut("/properties/state") {
        state.retain(|keyword, _| keyword == "description");
    }
}

/// Lets `evidence` be a single string as well as a list, since the operation accepts both.
fn allow_lone_evidence(schema: &mut Schema) {
    if let Some(kind) = schema.pointer_mut("/properties/evidence/type") {
        *kind = json!(["array", "string"]);
    }
}

fn request_body(is_required: bool, schema: Value) -> Value {
    json!({ "required": is_required, "content": { "application/json": { "schema": schema } } })
}

fn parameter(name: &str, place: &str, is_required: bool, schema: Value) -> Value {
    let schema = never_null(schema);
    let mut parameter = json!({ "name": name, "in": place, "required": is_required });
    if schema["type"] == "array" || schema["type"] == "object" {
        parameter["content"] = json!({ "application/json": { "schema": schema } });
    } else {
        parameter["schema"] = schema;
    }
    parameter
}

/// Makes an optional argument's schema nullable, since in a request body null means "not given".
fn or_null(mut schema: Value) -> Value {
    if let Some(kind) = schema["type"].as_str() {
        schema["type"] = json!([kind, "null"]);
        if let Some(Value::Array(values)) = schema.get_mut("enum") {
            values.push(Value::Null);
        }
    }
    schema
}

/// Removes null from a URL parameter's schema, since a URL cannot express null.
fn never_null(mut schema: Value) -> Value {
    if let Some([kind, _null]) = schema["type"].as_array().map(Vec::as_slice) {
        schema["type"] = kind.clone();
    }
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|_, value| !value.is_null());
        if let Some(Value::Array(values)) = keywords.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
    }
    schema
}
