//! A simulated agent for the demo: a real MCP client connected to its own `baton mcp` process.

use std::path::Path;

use baton_api::{Error, Result};
use rmcp::model::{CallToolRequestParams, CallToolResult, object};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::failure;
use super::stage::{Stage, kill};

pub struct Agent {
    client: RunningService<RoleClient, ()>,
    shim: u32,
}

impl Agent {
    pub async fn start(stage: &Stage, name: &str, folder: &Path) -> Result<Self> {
        let mut command = tokio::process::Command::new(&stage.program);
        command.args(["mcp", "--agent", name]).current_dir(folder).kill_on_drop(true);
        command.env("BATON_HOME", stage.person.home().path());
        let transport = TokioChildProcess::new(command)
            .map_err(|error| Error::file("start", &stage.program, &error))?;
        let shim = transport.id().ok_or_else(|| failure("lost its `baton mcp`"))?;
        Ok(Self { client: ().serve(transport).await.map_err(Error::internal)?, shim })
    }

    /// Calls a tool and returns its structured result.
    pub async fn call<T: DeserializeOwned>(&self, tool: &'static str, input: Value) -> Result<T> {
        let output = self.send(tool, input).await?.structured_content;
        serde_json::from_value(output.unwrap_or_default()).map_err(Error::internal)
    }

    /// Calls a tool and returns its text result.
    pub async fn read(&self, tool: &'static str, input: Value) -> Result<String> {
        Ok(text_of(&self.send(tool, input).await?))
    }

    /// Kills the agent's `baton mcp`, and gives its pid.
    pub async fn kill(self) -> Result<u32> {
        kill(self.shim)?;
        self.client.waiting().await.map_err(Error::internal)?;
        Ok(self.shim)
    }

    async fn send(&self, tool: &'static str, input: Value) -> Result<CallToolResult> {
        let request = CallToolRequestParams::new(tool).with_arguments(object(input));
        let result = self.client.call_tool(request).await.map_err(Error::internal)?;
        if result.is_error == Some(true) {
            let text = text_of(&result);
            let (code, cause) = text.split_once(": ").unwrap_or(("", &text));
            let code = serde_json::from_value(code.into()).map_err(Error::internal)?;
            return Err(Error::new(code, cause, format!("The demo was calling {tool}.")));
        }
        Ok(result)
    }
}

fn text_of(result: &CallToolResult) -> String {
    result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect()
}
