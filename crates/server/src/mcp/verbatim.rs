//! Takes a tool's arguments and its result past rmcp as text, since rmcp would parse each into a tree.

use baton_api::json::{Json, Node};
use baton_api::{Result, limits, parse_json};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// Stands where the structured result goes, until [`fill_in`] puts it there.
const STAND_IN: &str = "{}";

/// A tool call's arguments, which reach the handler among the request's extensions.
#[derive(Clone)]
pub struct ToolArguments(pub std::sync::Arc<Json>);

/// Splits a message into what rmcp is to read and, for a tool call, its arguments.
pub fn split(message: &[u8]) -> Result<(Json, Option<ToolArguments>)> {
    let mut message = Json::read(message)?;
    let is_tool_call = Node::fields(&message)?
        .iter()
        .any(|(name, value)| name == "method" && value.get() == r#""tools/call""#);
    let mut arguments = None;
    if is_tool_call && let Some(mut params) = message.remove(|name| name == "params")? {
        arguments = params.remove(|name| name == "arguments")?.filter(|given| !given.is_null());
        message = message.with("params", &params)?;
    }
    limits::MCP_MESSAGE.check(message.get().len())?;
    parse_json::<serde::de::IgnoredAny>(message.get().as_bytes())?;
    Ok((message, arguments.map(|arguments| ToolArguments(arguments.into()))))
}

/// A result whose text and structured form are both this JSON.
pub fn structured(output: &RawValue) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(output.get())]);
    result.structured_content = Some(Value::Object(serde_json::Map::new()));
    result
}

/// The reply with its structured result in place, if [`structured`] made it.
pub fn fill_in(reply: &[u8]) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Reply<'a> {
        #[serde(borrow)]
        result: Outcome<'a>,
    }
    #[derive(Deserialize)]
    struct Outcome<'a> {
        content: [Content; 1],
        #[serde(borrow, rename = "structuredContent")]
        structured: &'a RawValue,
    }
    #[derive(Deserialize)]
    struct Content {
        text: String,
    }
    let Outcome { content: [Content { text }], structured } =
        serde_json::from_slice::<Reply>(reply).ok()?.result;
    let stand_in = structured.get().as_bytes();
    let start = reply.element_offset(stand_in.first()?)?;
    (stand_in == STAND_IN.as_bytes())
        .then(|| [&reply[..start], text.as_bytes(), &reply[start + stand_in.len()..]].concat())
}
