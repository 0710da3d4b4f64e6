//! Copilot CLI's hook payloads and replies. Events that are named as Claude Code names them get payloads like its own.

use std::path::{Path, PathBuf};

use baton_api::Home;
use serde_json::{Value, json};

use super::{ADAPTER, FOLDER, FOLDER_VARIABLE, SESSIONS, SETTINGS, session};
use crate::adapter::{claude, vscode};
use crate::format::{Event, NAME, Syntax};
use crate::hook::{Borrowing, Fields, Payload, Protocol, Reply, Telltale, compaction, reply};
use crate::process::ClientProcess;

pub const PROTOCOL: Protocol = Protocol {
    read,
    is_headless,
    borrows: Some(Borrowing {
        // Of Claude Code's settings, it reads only a project's.
        from: &[&vscode::ADAPTER, &claude::ADAPTER],
        telltale: Telltale::Variable(PROJECT_VARIABLE),
        has_own_hook: Some(has_own_hook),
    }),
    has_lost_brief: Some(has_lost_brief),
    local_reply,
    ..Protocol::replying(render)
};

pub const EVENTS: &[Event] = &[
    Event::new("SessionStart", "start"),
    Event::new("UserPromptSubmit", "prompt"),
    Event::new("PreToolUse", "pre-tool"),
    // Copilot CLI has no setting that allows a server's tools in every project, so this hook allows Baton's.
    Event::new(PERMISSION_REQUEST, "pre-tool").only_for("baton/.*"),
    Event::new("Stop", "stop"),
    // `Stop` does not fire after a rate limit.
    Event::new("ErrorOccurred", "stop"),
    Event::new("SessionEnd", "stop"),
    Event::new("PreCompact", "compact"),
];

const PERMISSION_REQUEST: &str = "PermissionRequest";
/// The folder that Copilot CLI was opened in. Only its hooks get this variable, so a client that was started from its
/// shell is not mistaken for it.
const PROJECT_VARIABLE: &str = "COPILOT_PROJECT_DIR";
/// The tools that run SQL on Copilot CLI's own to-dos and history. It refuses to attach any other database to them.
const OWN_DATABASE_TOOLS: [&str; 2] = ["sql", "session_store_sql"];

fn read(mut fields: Fields) -> Payload {
    let is_permission_request = fields.text("hookName") == Some("permissionRequest");
    let is_subagent = fields.text("parent_agent_id").is_some();
    let is_side_error = fields.text("error_context").is_some_and(|place| place != "model_call");
    fields.rename("parent_agent_id", "session_id");
    let mut payload = vscode::read(fields);
    if is_permission_request {
        payload.event = PERMISSION_REQUEST.to_owned();
    }
    payload.opened_folder = std::env::var_os(PROJECT_VARIABLE).map(PathBuf::from);
    if !is_subagent && payload.session_file.is_none() {
        let file = |folder: PathBuf| session::file(&folder.join(SESSIONS), &payload.conversation);
        payload.session_file = folder().map(file);
    }
    // Copilot CLI may retry after an error, so how the turn ended is left for the session file to say.
    payload.may_continue &= payload.event != "ErrorOccurred";
    payload.is_noise |= is_permission_request
        || is_side_error
        || is_subagent && payload.tool.is_none()
        || payload.tool.as_ref().is_some_and(|tool| OWN_DATABASE_TOOLS.contains(&&*tool.name));
    payload
}

/// Copilot CLI's folder, as its hooks find it.
fn folder() -> Option<PathBuf> {
    let moved = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty());
    moved.map(PathBuf::from).or_else(|| Some(Home::user().ok()?.join(FOLDER)))
}

fn has_own_hook(event: &str) -> bool {
    let Some(folder) = folder() else { return false };
    let settings = Syntax::Commented.peek(&folder.join(SETTINGS));
    settings["hooks"][event].to_string().contains(&format!(" hook {} ", ADAPTER.id))
}

fn has_lost_brief(session_file: &Path) -> bool {
    compaction::follows_brief(
        session_file,
        r#""type":"session.compaction_complete","data":{"success":true"#,
        // The record of a resume may still be buffered when the hooks run, but the shutdown before it is not.
        &[r#""type":"session.shutdown""#, r#""type":"session.resume""#],
    )
}

fn is_headless(launch: &ClientProcess) -> Option<bool> {
    let arguments = launch.arguments_of(ADAPTER.program)?;
    let has = |options: &[&str]| arguments.iter().any(|word| options.contains(&option_name(word)));
    (!has(&["--acp", "--server", "--headless"])).then(|| has(&["-p", "--prompt"]))
}

/// Allows a call to one of Baton's tools. A hook's permission overrides `--deny-tool`, so none is given if that option
/// names Baton, or if the command line cannot be seen.
fn local_reply(payload: &Payload, launch: &ClientProcess) -> Option<Value> {
    let (server, _) = payload.tool.as_ref()?.name.split_once('/')?;
    if payload.event != PERMISSION_REQUEST || server != NAME {
        return None;
    }
    let mut option = "";
    let is_denied = launch.arguments_of(ADAPTER.program)?.into_iter().any(|word| {
        if word.starts_with('-') {
            option = option_name(word);
        }
        option == "--deny-tool" && word.split(['=', ',', '(']).any(|part| part.trim() == NAME)
    });
    (!is_denied).then(|| json!({ "behavior": "allow" }))
}

fn option_name(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

fn render(reply: Reply, text: &str, payload: &Payload) -> Value {
    match reply {
        Reply::Context => json!({ "additionalContext": text }),
        Reply::Deny => reply::permission("deny", text),
        // With no person to ask, Copilot CLI would deny the action, so the model is only told.
        Reply::Warn if payload.is_headless == Some(true) => json!({ "additionalContext": text }),
        Reply::Warn => reply::permission("ask", text),
        Reply::Notice => json!({ "type": "progress", "message": text }),
        Reply::Continue => json!({ "decision": "block", "reason": text }),
    }
}
