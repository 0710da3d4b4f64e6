//! `baton doctor`'s checks of each coding agent: starts the registered MCP server with as bare an environment as any
//! client gives it.

use std::process::Stdio;
use std::time::Duration;

use baton_api::clients::ClientState;
use baton_api::daemon::CONSENT_WARNING;
use baton_api::{Error, Home, Result};
use baton_server::Config;
use rmcp::ServiceExt;
use tokio::io::AsyncReadExt;

use super::Check;
use crate::commands::setup::machine;

/// The environment variables to keep: the only ones that Codex passes on, plus those that Windows needs to start a
/// program.
const KEPT: [&str; 4] = ["HOME", "PATH", "USERPROFILE", "SYSTEMROOT"];
const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_COMPLAINT: u64 = 400;

pub fn checks() -> Result<Vec<Check>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Error::internal)?;
    let installed =
        baton_clients::list(&machine()?).clients.into_iter().filter(|client| client.installed);
    let mut checks: Vec<Check> = installed.map(|client| runtime.block_on(check(client))).collect();
    if checks.is_empty() {
        checks.push(Check::warning(
            "clients",
            "None was found.",
            "Install one, and run `baton setup`.",
        ));
    }
    Ok(checks)
}

async fn check(client: ClientState) -> Check {
    let (name, setup) = (client.id.to_string(), format!("Run `baton setup {}`.", client.id));
    if let Some(fault) = client.fault {
        return Check::failed(&name, fault);
    }
    let Some((program, arguments)) = client.command.split_first() else {
        return Check::warning(&name, format!("{} is not connected.", client.name), setup);
    };
    let tools = match count_tools(program, arguments).await {
        Ok(tools) => tools,
        Err(cause) => {
            let cause = format!("`{}` listed no tools: {cause}", client.command.join(" "));
            return Check::failed(&name, Error::invalid(cause, setup));
        }
    };
    let hooks = match (client.supports_hooks, client.has_hooks) {
        (false, _) => "It has no hooks.",
        (true, false) => "Some of Baton's hooks are missing or out of date.",
        (true, true) => "Baton's hooks are in place.",
    };
    let mut detail = format!("Its server starts and lists {tools} tools. {hooks}");
    let mut steps = client.next_steps;
    if client.awaits_consent && Home::find().is_ok_and(|data| Config::traces_enabled(&data)) {
        detail += &format!(" {CONSENT_WARNING}.");
        steps.push(format!(
            "`baton setup {name}` says what would be read, and asks for your consent."
        ));
    }
    match steps.as_slice() {
        [] => Check::ok(&name, detail),
        steps => Check::warning(&name, detail, steps.join(" ")),
    }
}

async fn count_tools(program: &str, arguments: &[String]) -> Result<usize, String> {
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
