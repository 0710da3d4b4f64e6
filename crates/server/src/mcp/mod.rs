//! The MCP server, built from the operation table. One handler serves both the handshake and the stateless versions of
//! the protocol, over stdio and HTTP.

mod call;
mod finder;
mod http;
mod prompts;
mod refusal;
mod roots;
mod shortcut;
mod stdio;
mod tools;
mod verbatim;

use std::sync::Arc;

use axum::http::request::Parts;
use baton_api::{Error, VERSION};
use baton_core::{Core, Source};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use self::call::ToolCall;
pub use self::http::route;
pub use self::roots::ask_for_roots;
use self::shortcut::Shortcut;
pub use self::stdio::serve_stdio;
pub use self::tools::ToolSet;
use self::verbatim::ToolArguments;
use crate::http::off_thread;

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
    Forwarded(Arc<Shortcut>),
    /// Calls run in this process. The daemon uses this for MCP over HTTP, after checking the bearer key.
    Direct(Arc<Core>),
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
        self.tools
            .require(&request.name)
            .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let (Self { backend, tools }, arguments) = (self.clone(), take_arguments(&mut context));
        let result = off_thread(move || {
            let call = ToolCall::new(tools, &request.name, arguments.into_json(), &context.meta);
            match backend {
                Backend::Forwarded(shortcut) => {
                    shortcut.open(&context);
                    Ok(call.forward(&shortcut.client))
                }
                Backend::Direct(core) => Ok(call.carry_out(&core, source(&context)?)),
            }
        });
        Ok(result.await.unwrap_or_else(|error| call::failure(&error)).into())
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

fn take_arguments(context: &mut RequestContext<RoleServer>) -> ToolArguments {
    let over_stdio = context.extensions.remove::<ToolArguments>();
    let given = over_stdio.or_else(|| context.extensions.get_mut::<Parts>()?.extensions.remove());
    given.unwrap_or_default()
}

/// Who made a request over HTTP, as the check of its bearer key found.
fn source(context: &RequestContext<RoleServer>) -> baton_api::Result<&Source> {
    let source = context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get());
    source.ok_or_else(|| Error::internal("The request passed no key check"))
}
