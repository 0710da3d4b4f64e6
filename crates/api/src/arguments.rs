//! From the JSON that a caller sent to an operation's input, naming whatever is wrong with it.

use heck::ToSnakeCase;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Map, Value};

use crate::{Error, Result, Spec, limits, text};

/// A call's arguments under their own names, none of them unknown.
#[derive(Debug)]
pub struct Arguments {
    spec: &'static Spec,
    values: Map<String, Value>,
}

impl Arguments {
    pub fn new(spec: &'static Spec, given: Value) -> Result<Self> {
        let given = match given {
            Value::Object(given) => given,
            Value::Null => Map::new(),
            _ => return Err(Error::invalid("The arguments are not a JSON object.", usage(spec))),
        };
        let mut values = Map::new();
        for (spelling, mut value) in given {
            if !is_within_depth(&value, limits::JSON_DEPTH) {
                return Err(limits::too_deep());
            }
            let name = own_name(spec, &spelling)?;
            // Models often send null for an argument that they mean to leave out.
            if value.is_null() && !is_required(spec, name) {
                continue;
            }
            // Some languages have no integers, and send 300.0.
            if let Some(whole) = value
                .as_f64()
                .filter(|number| value.is_f64() && number.fract() == 0.0 && number.abs() < 1e15)
                && spec
                    .arguments()
                    .any(|(argument, schema)| argument == name && schema["type"] == "integer")
            {
                value = (whole as i64).into();
            }
            if values.insert(name.to_owned(), value).is_some() {
                return Err(Error::invalid(
                    format!("`{name}` is given twice, once as `{spelling}`."),
                    "Keep one.",
                ));
            }
        }
        Ok(Self { spec, values })
    }

    /// Removes the `workspace` argument, which says where the call runs and is no part of its input.
    pub fn take_workspace(&mut self) -> Result<Option<String>> {
        match self.spec.in_workspace.then(|| self.values.shift_remove("workspace")).flatten() {
            None => Ok(None),
            Some(Value::String(workspace)) => Ok(Some(workspace).filter(|name| !name.is_empty())),
            Some(_) => Err(Error::invalid(
                "`workspace` is not a string.",
                "Give a project's path or a workspace id.",
            )),
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&String, &mut Value)> {
        self.values.iter_mut()
    }

    pub fn into_input<I: DeserializeOwned>(self) -> Result<I> {
        let values = Value::Object(self.values);
        I::deserialize(&values).or_else(|_| {
            // A value cannot hand a number of 65 to 128 bits to a flattened field, nor say what is wrong with one. Text can.
            let text = values.to_string();
            let read = serde_path_to_error::deserialize(&mut Deserializer::from_str(&text));
            read.map_err(|error| {
                let fault = error.inner().to_string();
                let fault = fault.rsplit_once(" at line ").map_or(&*fault, |(fault, _)| fault);
                let cause = match error.path().to_string().as_str() {
                    "." => format!("{}: {fault:.300}.", self.spec.name),
                    path => format!("`{path:.100}`: {fault:.300}."),
                };
                Error::invalid(cause, usage(self.spec))
            })
        })
    }
}

fn own_name(spec: &'static Spec, spelling: &str) -> Result<&'static str> {
    let names = || spec.arguments().map(|(name, _)| name);
    if let Some(name) = names().find(|name| *name == spelling) {
        return Ok(name);
    }
    let snake = format!("{spelling:.80}").to_snake_case();
    let aliased = spec.aliases.iter().find(|(alias, _)| *alias == snake).map(|(_, name)| *name);
    aliased.or_else(|| names().find(|name| *name == snake)).ok_or_else(|| {
        let hint = text::closest(&snake, names())
            .map_or_else(|| usage(spec), |meant| format!("Did you mean `{meant}`?"));
        Error::invalid(format!("{} has no argument `{spelling:.80}`.", spec.name), hint)
    })
}

fn is_required(spec: &Spec, name: &str) -> bool {
    let required = spec.tool_schema().get("required").and_then(Value::as_array);
    required.is_some_and(|required| required.iter().any(|candidate| candidate == name))
}

fn usage(spec: &Spec) -> String {
    let (required, optional): (Vec<_>, Vec<_>) =
        spec.arguments().partition(|(name, _)| is_required(spec, name));
    let list = |arguments: &[(&str, &Value)]| arguments.iter().map(|(name, _)| name).join(", ");
    match (required.as_slice(), optional.as_slice()) {
        ([], []) => "It takes no arguments.".to_owned(),
        ([], optional) => format!("It may take: {}.", list(optional)),
        (required, []) => format!("It needs: {}.", list(required)),
        (required, optional) => {
            format!("It needs: {}. It may take: {}.", list(required), list(optional))
        }
    }
}

fn is_within_depth(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => {
            depth > 0 && items.iter().all(|item| is_within_depth(item, depth - 1))
        }
        Value::Object(fields) => {
            depth > 0 && fields.values().all(|field| is_within_depth(field, depth - 1))
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::work::SessionCheckpoint;
    use crate::{Code, operation, parse_json};

    fn checkpoint(given: Value) -> Result<SessionCheckpoint> {
        Arguments::new(operation("session_checkpoint")?, given)?.into_input()
    }

    #[test]
    fn camel_case_aliases_and_nulls_are_accepted() {
        let given = json!({ "sessionId": "s", "tokenBudget": 9.0, "parentRecordId": "wk_1", "pendingWork": null });
        assert_eq!(checkpoint(given).unwrap().work_id.as_deref(), Some("wk_1"));
    }

    #[test]
    fn each_fault_is_named() {
        for (given, expected) in [
            (json!({ "session_id": "s" }), "missing field `token_budget`"),
            (
                json!({ "session_id": "s", "token_budget": 9, "objectve": "x" }),
                "Did you mean `objective`?",
            ),
            (
                json!({ "session_id": "s", "token_budget": 9, "pending_work": [1] }),
                "`pending_work[0]`",
            ),
            (
                json!({ "session_id": "s", "token_budget": 9, "completed_work": [{ "txt": "x" }] }),
                "`txt`",
            ),
            (json!({ "session_id": "s", "sessionId": "t" }), "given twice"),
            (json!([]), "not a JSON object"),
        ] {
            let error = checkpoint(given).unwrap_err();
            assert_eq!(error.code, Code::InvalidArgument);
            assert!(error.to_string().contains(expected), "{error}");
        }
    }

    #[test]
    fn depth_is_limited_at_one_hundred() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        let save = |depth| {
            let state: Value = parse_json(nested(depth).as_bytes())?;
            Arguments::new(operation("save_session")?, json!({ "session_id": "s", "state": state }))
        };
        assert!(save(100).is_ok());
        assert_eq!(save(101).unwrap_err().code, Code::TooLarge);
        assert_eq!(save(100_000).unwrap_err().code, Code::TooLarge);
        assert!(save(3_000_000).unwrap_err().cause.contains("depth"));
    }
}
