//! `baton demo`: one agent is cut off and a second carries on; then every process is killed, and a third carries on.
//!
//! Only the agents' words and the first agent's session file are scripted. Real MCP clients call real `baton mcp`
//! processes, and each claim is checked before it is printed.

mod agent;
mod cut_off;
mod script;
mod stage;
mod store;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use baton_api::clients::ClientId;
use baton_api::conversation::{HandOver, ListUnfinished, SessionFolder};
use baton_api::daemon::{GetStatus, SecretStore, Verify};
use baton_api::handoff::{Handoff, HandoffAccepted};
use baton_api::session::Session;
use baton_api::wire::Origin;
use baton_api::work::{CheckpointSaved, WorkHistory};
use baton_api::{Client, Code, Error, Result};
use serde_json::{Value, json};

use agent::Agent;
use stage::Stage;

use crate::console::{self, Console, Outcome};

const OBJECTIVE: &str = "Limit login attempts to five a minute";
const NEXT_STEP: &str = "Answer the sixth attempt with 429 and Retry-After";
const BUDGET: usize = 300;

#[derive(clap::Args)]
pub struct Demo {
    /// Instead of playing the demo, create sample projects to explore, in this new folder or a temporary one
    #[arg(long, value_name = "FOLDER")]
    keep: Option<Option<PathBuf>>,
}

impl Demo {
    pub fn run(self, console: &Console) -> Outcome {
        let program = console::program()?;
        match self.keep {
            Some(folder) => console.show(&store::make(&program, folder)?, store::Kept::describe),
            None => run(&program).map(|()| ExitCode::SUCCESS),
        }
    }
}

/// Runs the demo with `program` as the `baton` binary, and cleans up whether or not it succeeds.
fn run(program: &Path) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Error::internal)?;
    let stage = Stage::new(program)?;
    let played = runtime.block_on(async {
        tokio::select! {
            biased;
            _ = tokio::signal::ctrl_c() => Err(failure("was interrupted")),
            played = play(&stage) => played,
        }
    });
    // Dropping the runtime ends any agent that is still running, which could otherwise restart the daemon.
    drop(runtime);
    let cleared = stage.clear();
    if let (Err(_), Err(error)) = (&played, &cleared) {
        eprintln!("{error}");
    }
    played.and(cleared)?;
    say("\nThe demo's daemon, folders and secret are gone.")
}

async fn play(stage: &Stage) -> Result<()> {
    stage.make_repository()?;
    say(format!("A throw-away repository and data folder are in {}.", stage.path().display()))?;

    say("\n1. claude edits a file, fails a test, and hits its rate limit. It never calls Baton.")?;
    let sessions = cut_off::play(&stage.repository(), stage.path())?;
    detail("All that it leaves is the changed file, and the session file that its client keeps.")?;

    say("\n2. `baton continue codex` reads that file, and would start codex with this brief.\n")?;
    let conversation = take_over(stage, sessions)?;

    say("\n3. codex carries on, and saves as it goes.")?;
    let codex = Agent::start(stage, "codex", &stage.repository()).await?;
    let first = save_work(&codex, &conversation).await?;
    let handoff = hand_off(stage, &codex).await?;

    say("\n4. Every Baton process of the demo is killed, without warning.")?;
    let (shim, daemon) = (codex.kill().await?, stage.kill_daemon()?);
    detail(format!("Killed `baton mcp` (pid {shim}) and the daemon (pid {daemon})."))?;

    say(format!("\n5. gemini starts in src/, and calls resume with {BUDGET} tokens.\n"))?;
    let gemini = Agent::start(stage, "gemini", &stage.repository().join("src")).await?;
    resume(&gemini).await?;

    say("\n6. gemini adds its own checkpoint.")?;
    carry_on(&gemini, &first).await?;

    say("\n7. gemini accepts the handoff that was made before the kill.")?;
    accept(&gemini, &handoff).await?;

    say("\n8. The log is checked.")?;
    let log = stage.person.call(&Verify {})?;
    expect(log.ok, "the log to verify")?;
    detail(format!("All {} entries are signed, chained and whole.", log.entries))?;
    gemini.kill().await.map(drop)
}

fn state() -> Value {
    json!({"editing": "src/login.py", "attempts_allowed": 5})
}

/// Makes the calls that `baton continue` does, and gives the id of the conversation that was cut off.
fn take_over(stage: &Stage, sessions: SessionFolder) -> Result<String> {
    let origin = Origin { folder: Some(stage.repository()), ..Origin::default() };
    let person = Client::new(stage.person.home().clone(), origin)?.starting(stage.program.clone());
    let unfinished = person.call(&ListUnfinished { session_folders: vec![sessions] })?;
    let id = unfinished
        .candidates
        .first()
        .ok_or_else(|| failure("found nothing to carry on"))?
        .id
        .clone();
    let handover = HandOver { id: id.clone(), to: Some(ClientId::new("codex")), launcher: None };
    let failed = format!("`{}` failed", cut_off::CHECK);
    show(
        &person.call(&handover)?.brief,
        &[cut_off::REQUEST, cut_off::LAST_WORDS, &failed, "src/login.py"],
    )?;
    Ok(id)
}

fn show(brief: &str, expected: &[&str]) -> Result<()> {
    for line in brief.lines() {
        detail(format!("| {line}").trim_end())?;
    }
    expected
        .iter()
        .try_for_each(|words| expect(brief.contains(words), format!("`{words}` in the brief")))
}

async fn save_work(codex: &Agent, conversation: &str) -> Result<CheckpointSaved> {
    let session: Session =
        codex.call("save_session", json!({"session_id": "login", "state": state()})).await?;
    detail(format!("save_session: `{}` holds {}.", session.session_id, state()))?;
    let notes = json!({
        "session_id": "login",
        "token_budget": BUDGET,
        "work_id": conversation,
        "objective": OBJECTIVE,
        "pending_work": [NEXT_STEP, "Test that the count resets"],
        "completed_work": [{"text": "Count attempts", "evidence": ["file:src/login.py"]}],
        "decisions": [{"decision": "Count by account", "rationale": "offices share an address"}],
        "constraints": ["No new dependencies"],
    });
    let saved: CheckpointSaved = codex.call("session_checkpoint", notes).await?;
    detail(format!("session_checkpoint: {} opens work {}.", saved.checkpoint_id, saved.work_id))?;
    Ok(saved)
}

async fn hand_off(stage: &Stage, codex: &Agent) -> Result<Handoff> {
    let create =
        || codex.call("create_handoff", json!({"session_id": "login", "target_agent": "gemini"}));
    let (handoff, why_a_file): (Handoff, _) = match create().await {
        Err(error) if error.code == Code::KeychainUnavailable => {
            stage.move_secrets_to_file()?;
            (create().await?, "the keychain is locked or does not answer")
        }
        created => (created?, "this machine has no keychain"),
    };
    detail(format!("create_handoff: {} is sealed for gemini.", handoff.handoff_id))?;
    detail(match stage.person.call(&GetStatus {})?.secret_store {
        SecretStore::Keychain => "Its secret is in the OS keychain.".to_owned(),
        SecretStore::File => format!("Its secret is in an owner-only file, as {why_a_file}."),
    })?;
    Ok(handoff)
}

async fn resume(gemini: &Agent) -> Result<()> {
    let brief = gemini.read("resume", json!({"token_budget": BUDGET})).await?;
    show(&brief, &[OBJECTIVE, NEXT_STEP, "codex"])
}

async fn carry_on(gemini: &Agent, first: &CheckpointSaved) -> Result<()> {
    let notes = json!({
        "session_id": "rate-limit",
        "token_budget": BUDGET,
        "work_id": first.work_id,
        "objective": OBJECTIVE,
        "pending_work": ["Test that the count resets"],
        "completed_work": ["Count attempts", NEXT_STEP],
    });
    let second: CheckpointSaved = gemini.call("session_checkpoint", notes).await?;
    let follows = second.supersedes == [first.checkpoint_id.as_str()];
    expect(follows && second.other_heads.is_empty(), "gemini's checkpoint to follow codex's")?;
    detail(format!(
        "session_checkpoint: {} follows {}.",
        second.checkpoint_id, first.checkpoint_id
    ))?;

    let work: WorkHistory = gemini.call("get_work", json!({"work_id": first.work_id})).await?;
    let authors = work.checkpoints.iter().map(|checkpoint| checkpoint.agent.as_str());
    expect(authors.eq(["gemini", "codex"]), "both checkpoints in the work")?;
    detail(format!("get_work: {} holds both agents' checkpoints.", first.work_id))
}

async fn accept(gemini: &Agent, handoff: &Handoff) -> Result<()> {
    let accepted: HandoffAccepted =
        gemini.call("accept_handoff", json!({"handoff_id": handoff.handoff_id})).await?;
    expect(accepted.verified && accepted.source_agent == "codex", "codex's seal on the handoff")?;
    let carried = accepted.state.map(|carried| carried.get().to_owned());
    expect(carried == Some(state().to_string()), "the handoff to carry codex's state")?;
    detail(format!("accept_handoff: the seal is good, and gemini now has {}.", state()))
}

fn expect(holds: bool, what: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(failure(format!("expected {what}"))) }
}

fn failure(how: impl Display) -> Error {
    Error::new(Code::Internal, format!("The demo {how}."), "Run `baton demo` again.")
}

fn detail(line: impl Display) -> Result<()> {
    say(format!("   {line}"))
}

/// Prints a line. Unlike `println!`, it does not panic on a closed pipe, which would skip the clean-up.
fn say(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").map_err(|error| failure(format!("could not print: {error}")))
}
