//! One MCP tool call: which operation it asks for, and how that operation's output becomes the tool's result.

use std::sync::LazyLock;

use baton_api::conversation::{Clues, fingerprint};
use baton_api::event::{Process, PublishContextEvent};
use baton_api::json::Node;
use baton_api::{Access, Client, Error, Json, Operation, Result, Spec, limits};
use baton_core::{Core, Request, Source};
use heck::ToSnakeCase;
use jiff::Timestamp;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, RequestMetaObject};
use serde_json::value::RawValue;

use super::finder::{self, FinderRequest};
use super::{ToolSet, roots, verbatim};

pub struct ToolCall {
    asked: Result<FinderRequest>,
    clues: Clues,
}

impl ToolCall {
    pub fn new(tools: ToolSet, name: &str, arguments: Json, meta: &RequestMetaObject) -> Self {
        let clues = clues(&arguments, meta);
        let asked = match tools.is_finder(name) {
            true => finder::read(arguments),
            false => baton_api::operation(name).map(|spec| FinderRequest::Call(spec, arguments)),
        };
        Self { asked, clues }
    }

    /// Has the daemon carry out the call.
    pub fn forward(self, client: &Client) -> CallToolResult {
        self.run(|operation, input, clues| client.call_json_with(clues, operation, &input))
    }

    /// Carries out the call in this process, which is the daemon.
    pub fn carry_out(self, core: &Core, source: &Source) -> CallToolResult {
        self.run(|operation, input, _| {
            core.call(Request { source, id: None, operation, input, now: Timestamp::now() })
        })
    }

    fn run(
        self,
        operate: impl FnOnce(&str, Json, Clues) -> Result<Box<RawValue>>,
    ) -> CallToolResult {
        let result = self.asked.and_then(|asked| match asked {
            FinderRequest::Described(tools) => Ok(CallToolResult::structured(tools)),
            FinderRequest::Call(spec, input) => {
                permit(spec, &input)?;
                success(spec, &operate(spec.name, input, self.clues)?)
            }
        });
        result.unwrap_or_else(|error| failure(&error))
    }
}

fn permit(spec: &Spec, input: &Json) -> Result<()> {
    if spec.access == Access::Local {
        return Err(not_a_tool(spec));
    }
    // Only real hooks may send the `hook` argument. With it, a model could act as any conversation of its client.
    if spec.name == PublishContextEvent::NAME
        && Node::fields(input)?
            .iter()
            .any(|(name, value)| name.to_snake_case() == "hook" && value.get() != "null")
    {
        return Err(Error::invalid("Only `baton hook` may send `hook`.", "Leave it out."));
    }
    Ok(())
}

/// Collects the details of a tool call that help the daemon work out which conversation made it.
fn clues(arguments: &Json, meta: &RequestMetaObject) -> Clues {
    static CLIENT: LazyLock<Option<Process>> = LazyLock::new(baton_clients::process::client);
    let meta = |name: &str| Some(meta.get(name)?.as_str()?.to_owned());
    // The fingerprint covers only string arguments, so the others need not be parsed.
    let texts =
        Node::fields(arguments).unwrap_or_default().into_iter().filter_map(|(name, value)| {
            Some((name, serde_json::from_str::<String>(value.get()).ok()?.into()))
        });
    let texts: JsonObject = texts.take(limits::JSON_ITEMS).collect();
    Clues {
        conversation: meta("threadId"),
        tool_call: meta("claudecode/toolUseId"),
        arguments: Some(fingerprint(&texts)),
        process: *CLIENT,
        roots: roots::folders(),
    }
}

/// Builds a successful tool result. Some clients show the model the text and others the structured result, so each must
/// be complete.
fn success(spec: &Spec, output: &RawValue) -> Result<CallToolResult> {
    let Some(shown) = spec.shown_field else { return Ok(verbatim::structured(output)) };
    let field = Node::fields(output)?.into_iter().find(|(name, _)| name == shown);
    Ok(match field.and_then(|(_, text)| serde_json::from_str::<String>(text.get()).ok()) {
        Some(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        None => verbatim::structured(output),
    })
}

pub fn failure(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(error.to_string())])
}

pub fn not_a_tool(spec: &Spec) -> Error {
    Error::denied(format!("`{}` is not a tool.", spec.name), "Use the `baton` command.")
}
