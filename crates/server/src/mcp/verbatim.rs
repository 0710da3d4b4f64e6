//! Passes a tool's arguments and result around the rmcp library as JSON text. rmcp would parse each into a tree, which
//! takes far more memory.

use std::sync::Arc;

use baton_api::json::{Json, Node};
use baton_api::{Result, limits, parse_json};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// A placeholder for the structured result, which [`fill_in`] replaces after rmcp has serialised the reply.
const STAND_IN: &str = "{}";

/// A tool call's arguments as JSON text. They reach the handler in the request's extensions, bypassing rmcp's parser.
#[derive(Clone, Default)]
pub struct ToolArguments(Option<Arc<Json>>);

impl ToolArguments {
    /// The arguments, or an empty object if the call gave none.
    pub fn into_json(self) -> Json {
        self.0.map_or_else(|| serde_json::json!({}).into(), Arc::unwrap_or_clone)
    }
}

/// Removes a tool call's arguments from a message. Returns the rest, for rmcp to parse, and the arguments.
pub fn split(message: &[u8]) -> Result<(Json, ToolArguments)> {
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
    Ok((message, ToolArguments(arguments.map(Arc::new))))
}

/// A tool result with `output` as its text, and a placeholder that [`fill_in`] later replaces with the same JSON.
pub fn structured(output: &RawValue) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(output.get())]);
    result.structured_content = Some(Value::Object(serde_json::Map::new()));
    result
}

/// Replaces the placeholder in a serialised reply with the real structured result. Returns `None` if the reply has no
/// placeholder.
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
