//! The MCP server, built from the operation table. One handler serves both the handshake and the stateless versions of
//! the protocol, over stdio and HTTP.

mod finder;
mod http;
mod prompts;
mod refusal;
mod roots;
mod stdio;
mod tools;
mod verbatim;

use std::sync::{Arc, LazyLock};

use axum::http::request::Parts;
use baton_api::conversation::{Clues, fingerprint};
use baton_api::event::{Process, PublishContextEvent};
use baton_api::json::Node;
use baton_api::{Access, Client, Error, Json, Operation, Result, Spec, VERSION, limits};
use baton_core::{Core, Source};
use heck::ToSnakeCase;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    GetPromptRequestParams, GetPromptResponse, Implementation, JsonObject, ListPromptsResult,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::value::RawValue;

use self::finder::FinderRequest;
pub use self::http::route;
pub use self::roots::ask_for_roots;
pub use self::stdio::serve_stdio;
pub use self::tools::ToolSet;
use self::verbatim::ToolArguments;

/// How long clients may cache the lists of tools and prompts, which change only when Baton is upgraded.
const LIST_TTL_MS: u64 = 5 * 60 * 1000;

#[derive(Clone)]
struct Server {
    backend: Backend,
    tools: ToolSet,
}

#[derive(Clone)]
enum Backend {
    /// Calls are forwarded to the daemon. `baton mcp` uses this, and lists tools by itself so that starting it does not
    /// start the daemon.
    Forwarded(Arc<Client>),
    /// Calls run in this process. The daemon uses this for MCP over HTTP, after checking the bearer key.
    Direct(Arc<Core>),
}

impl Backend {
    async fn call(
        &self,
        spec: &'static Spec,
        input: Json,
        clues: Clues,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResult> {
        if spec.access == Access::Local {
            return Err(not_a_tool(spec));
        }
        // Only real hooks may send the `hook` argument. With it, a model could act as any conversation of its client.
        if spec.name == PublishContextEvent::NAME
            && Node::fields(&input)?
                .iter()
                .any(|(name, value)| name.to_snake_case() == "hook" && value.get() != "null")
        {
            return Err(Error::invalid("Only `baton hook` may send `hook`.", "Leave it out."));
        }
        let output = match self.clone() {
            Self::Forwarded(client) => {
                let forward = move || {
                    let clues = Clues { roots: roots::folders(), ..clues };
                    client.call_json_with(clues, spec.name, &input)
                };
                tokio::task::spawn_blocking(forward).await.map_err(Error::internal)??
            }
            Self::Direct(core) => {
                let source = context
                    .extensions
                    .get::<Parts>()
                    .and_then(|parts| parts.extensions.get::<Source>());
                let source =
                    source.ok_or_else(|| Error::internal("The request passed no key check"))?;
                crate::http::call(core, source.clone(), None, spec.name, input).await?
            }
        };
        success(spec, &output)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().build())
            .with_server_info(Implementation::new("baton", VERSION))
            .with_instructions(self.tools.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.list())
            .with_ttl_ms(LIST_TTL_MS)
            .with_cache_scope(CacheScope::Public))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = take_arguments(&mut context);
        let clues = clues(&arguments, &context);
        let wish = if self.tools == ToolSet::Core && request.name == finder::NAME {
            finder::read(arguments)
        } else {
            let spec = baton_api::operation(&request.name)
                .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
            Ok(FinderRequest::Call(spec, arguments))
        };
        let result = match wish {
            Ok(FinderRequest::Call(spec, input)) => {
                self.backend.call(spec, input, clues, &context).await
            }
            Ok(FinderRequest::Described(tools)) => Ok(CallToolResult::structured(tools)),
            Err(error) => Err(error),
        };
        Ok(result.unwrap_or_else(|error| failure(&error)).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list())
            .with_ttl_ms(LIST_TTL_MS)
            .with_cache_scope(CacheScope::Public))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        prompts::get(&request.name, request.arguments.unwrap_or_default()).map(Into::into)
    }
}

/// Collects the details of a tool call that help the daemon work out which conversation made it.
fn clues(arguments: &Json, context: &RequestContext<RoleServer>) -> Clues {
    static CLIENT: LazyLock<Option<Process>> = LazyLock::new(baton_clients::process::client);
    let meta = |name: &str| Some(context.meta.get(name)?.as_str()?.to_owned());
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
        ..Clues::default()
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

fn take_arguments(context: &mut RequestContext<RoleServer>) -> Json {
    let over_stdio = context.extensions.remove::<ToolArguments>();
    let given = over_stdio.or_else(|| context.extensions.get_mut::<Parts>()?.extensions.remove());
    given.map_or_else(|| serde_json::json!({}).into(), |given| Arc::unwrap_or_clone(given.0))
}

fn failure(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(error.to_string())])
}

fn not_a_tool(spec: &Spec) -> Error {
    Error::denied(format!("`{}` is not a tool.", spec.name), "Use the `baton` command.")
}
