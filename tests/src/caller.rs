//! A common interface for calling operations over MCP, REST and the command line.

use std::fmt;

use serde_json::{Value, json};

use crate::assert_has;

pub trait Caller {
    /// Calls an operation and returns its output or its error. A tool that answers only in text gives a JSON string.
    fn try_call(&self, operation: &str, arguments: Value) -> Result<Value, Refusal>;

    #[track_caller]
    fn call(&self, operation: &str, arguments: Value) -> Value {
        match self.try_call(operation, arguments) {
            Ok(output) => output,
            Err(refusal) => panic!("{operation} was refused: {refusal}"),
        }
    }

    #[track_caller]
    fn refused(&self, operation: &str, arguments: Value) -> Refusal {
        match self.try_call(operation, arguments) {
            Ok(output) => {
                panic!("{operation} should be refused, but gave {:.2000}", output.to_string())
            }
            Err(refusal) => refusal,
        }
    }

    #[track_caller]
    fn save(&self, session: &str, state: Value) -> Value {
        self.call("save_session", json!({ "session_id": session, "state": state }))
    }

    #[track_caller]
    fn state(&self, session: &str) -> Value {
        self.call("get_session", json!({ "session_id": session }))["state"].take()
    }

    /// Calls `session_checkpoint`, by default in the session `task` and with a token budget of 2,000.
    #[track_caller]
    fn checkpoint(&self, fields: Value) -> Value {
        self.call(
            "session_checkpoint",
            json!({ "session_id": "task", "token_budget": 2000 }).with(fields),
        )
    }

    /// Calls `resume`, and returns the brief's text.
    #[track_caller]
    fn resume(&self, token_budget: usize) -> String {
        match self.call("resume", json!({ "token_budget": token_budget })) {
            Value::String(brief) => brief,
            output => output.text("brief").to_owned(),
        }
    }
}

/// An error returned by Baton. Constructing one asserts that it has a code and a message.
#[derive(Debug)]
pub struct Refusal {
    pub code: String,
    /// The error's cause, followed by its suggested next step.
    pub message: String,
}

impl Refusal {
    #[track_caller]
    pub(crate) fn from_text(text: &str) -> Self {
        let (code, message) = text.trim().split_once(": ").unwrap_or_default();
        let is_code = !code.is_empty() && code.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        assert!(is_code, "an error starts with its code: {text}");
        Self { code: code.to_owned(), message: message.to_owned() }
    }

    #[track_caller]
    pub(crate) fn from_json(error: &Value) -> Self {
        let cause = error.text(if error["cause"].is_null() { "detail" } else { "cause" });
        let next_step = error.text("next_step");
        assert!(!cause.is_empty() && !next_step.is_empty(), "no cause, or no next step: {error}");
        Self::from_text(&format!("{}: {cause} {next_step}", error.text("code")))
    }

    #[track_caller]
    pub fn is(self, code: &str) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub fn names(self, part: &str) -> Self {
        assert_has!(self.message, part);
        self
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

/// Accessors for JSON replies, which panic if the field is missing.
pub trait Json {
    fn text(&self, field: &str) -> &str;
    fn number(&self, field: &str) -> u64;
    fn list(&self, field: &str) -> &[Value];
    /// The string `field` of each item in the list `list`.
    fn column(&self, list: &str, field: &str) -> Vec<&str>;
    /// This object, with `fields` added or replaced.
    fn with(&self, fields: Value) -> Value;
}

impl Json for Value {
    #[track_caller]
    fn text(&self, field: &str) -> &str {
        required(self[field].as_str(), field, self)
    }

    #[track_caller]
    fn number(&self, field: &str) -> u64 {
        required(self[field].as_u64(), field, self)
    }

    #[track_caller]
    fn list(&self, field: &str) -> &[Value] {
        required(self[field].as_array(), field, self).as_slice()
    }

    #[track_caller]
    fn column(&self, list: &str, field: &str) -> Vec<&str> {
        self.list(list).iter().map(|item| item.text(field)).collect()
    }

    #[track_caller]
    fn with(&self, fields: Value) -> Value {
        let (Value::Object(mut merged), Value::Object(fields)) = (self.clone(), fields) else {
            panic!("only objects can be merged");
        };
        merged.extend(fields);
        merged.into()
    }
}

#[track_caller]
fn required<T>(found: Option<T>, field: &str, whole: &Value) -> T {
    let Some(found) = found else {
        panic!("`{field}` is missing, or of another type, in {:.2000}", whole.to_string())
    };
    found
}
