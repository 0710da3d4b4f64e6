//! Builds the error reply to an MCP message that is too large, too deep or otherwise cannot be parsed.

use baton_api::{Code, Error, limits};
use rmcp::model::ErrorCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub fn refusal(message: &[u8], error: &Error) -> Value {
    // These errors can only come from a tool's arguments, so report them as a tool result, which the model will see.
    let is_about_arguments =
        error.code == Code::TooLarge || error.cause.contains("$serde_json::private::");
    match request_id(message) {
        Some(id) if is_about_arguments => {
            json!({ "jsonrpc": "2.0", "id": id, "result": super::call::failure(error) })
        }
        id => {
            let code =
                if id.is_some() { ErrorCode::INVALID_REQUEST } else { ErrorCode::PARSE_ERROR };
            json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": error.to_string() } })
        }
    }
}

/// Finds the request's id in a message that cannot be parsed, by searching the text before or after its `params`.
fn request_id(message: &[u8]) -> Option<Value> {
    let message = String::from_utf8_lossy(message);
    let before_params = message.split("\"params\"").next()?;
    let key = before_params.find("\"id\"").or_else(|| message.rfind("\"id\""))?;
    let (_, rest) = message[key..].split_once(':')?;
    let id = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?.get();
    let id = Some(id).filter(|id| id.len() <= limits::NAME.bytes)?;
    serde_json::from_str(id).ok().filter(|id: &Value| id.is_string() || id.is_number())
}
