//! Starts the MCP server that a client's configuration names, with as bare an environment as any client gives it.

use std::process::Stdio;
use std::time::Duration;

use baton_api::Home;
use rmcp::ServiceExt;
use tokio::io::AsyncReadExt;

/// The environment variables to keep: the only ones that Codex passes on, plus those that Windows needs to start a
/// program.
const KEPT: [&str; 4] = ["HOME", "PATH", "USERPROFILE", "SYSTEMROOT"];
const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_COMPLAINT: u64 = 400;

pub async fn count_tools(program: &str, arguments: &[String]) -> Result<usize, String> {
    let kept = KEPT.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).env_clear().envs(kept).kill_on_drop(true);
    command.current_dir(Home::user().map_err(|error| error.cause)?);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = command.spawn().map_err(|error| format!("{error}."))?;
    let (Some(input), Some(output), Some(errors)) =
        (server.stdin.take(), server.stdout.take(), server.stderr.take())
    else {
        return Err("its pipes could not be opened.".to_owned());
    };
    let ask = async {
        if let Ok(client) = ().serve((output, input)).await {
            return client
                .list_all_tools()
                .await
                .map(|tools| tools.len())
                .map_err(|error| format!("{error}."));
        }
        let mut complaint = Vec::new();
        let _ = errors.take(MOST_COMPLAINT).read_to_end(&mut complaint).await;
        Err(format!("it ended. {}", String::from_utf8_lossy(&complaint).trim()))
    };
    let late = |_| format!("it did not answer within {} s.", TIMEOUT.as_secs());
    tokio::time::timeout(TIMEOUT, ask).await.map_err(late)?
}
