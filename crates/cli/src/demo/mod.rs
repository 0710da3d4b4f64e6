//! `baton demo`: one agent stops, everything is killed, and another carries on.
//!
//! Nothing is staged but the agents' words. Real MCP clients call real `baton mcp` processes, and each claim is checked
//! before it is printed.

mod agent;
mod script;
mod stage;
mod store;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use baton_api::daemon::{GetStatus, SecretStore, Verify};
use baton_api::handoff::{Handoff, HandoffAccepted};
use baton_api::session::Session;
use baton_api::work::{CheckpointSaved, WorkHistory};
use baton_api::{Code, Error, Result};
use serde_json::{Value, json};

use agent::Agent;
use stage::Stage;

use crate::console::{self, Console, Outcome};

const OBJECTIVE: &str = "Limit login attempts to five a minute";
const NEXT_STEP: &str = "Answer the sixth attempt with 429 and Retry-After";
const BUDGET: usize = 300;

#[derive(clap::Args)]
pub struct Demo {
    /// Leave a store of sample projects to look at instead, in this new folder or a temporary one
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

/// Plays the story with `program` as the `baton` binary, and clears up however it ends.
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
    // This ends any agent that is still running, which could otherwise start the daemon again.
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

    say("\n1. claude works in the repository, and saves as it goes.")?;
    let claude = Agent::start(stage, "claude", &stage.repository()).await?;
    let first = save_work(&claude).await?;
    let handoff = hand_off(stage, &claude).await?;

    say("\n2. Every Baton process of the demo is killed, without warning.")?;
    let (shim, daemon) = (claude.kill().await?, stage.kill_daemon()?);
    detail(format!("Killed `baton mcp` (pid {shim}) and the daemon (pid {daemon})."))?;

    say(format!("\n3. codex starts in src/, and calls resume with {BUDGET} tokens.\n"))?;
    let codex = Agent::start(stage, "codex", &stage.repository().join("src")).await?;
    resume(&codex).await?;

    say("\n4. codex adds its own checkpoint.")?;
    carry_on(&codex, &first).await?;

    say("\n5. codex accepts the handoff that was made before the kill.")?;
    accept(&codex, &handoff).await?;

    say("\n6. The log is checked.")?;
    let log = stage.person.call(&Verify {})?;
    expect(log.ok, "the log to verify")?;
    detail(format!("All {} entries are signed, chained and whole.", log.entries))?;
    codex.kill().await.map(drop)
}

fn state() -> Value {
    json!({"editing": "src/login.py", "attempts_allowed": 5})
}

async fn save_work(claude: &Agent) -> Result<CheckpointSaved> {
    let session: Session =
        claude.call("save_session", json!({"session_id": "login", "state": state()})).await?;
    detail(format!("save_session: `{}` holds {}.", session.session_id, state()))?;
    let notes = json!({
        "session_id": "login",
        "token_budget": BUDGET,
        "objective": OBJECTIVE,
        "pending_work": [NEXT_STEP, "Test that the count resets"],
        "completed_work": [{"text": "Count attempts", "evidence": ["file:src/login.py"]}],
        "decisions": [{"decision": "Count by account", "rationale": "offices share an address"}],
        "constraints": ["No new dependencies"],
    });
    let saved: CheckpointSaved = claude.call("session_checkpoint", notes).await?;
    detail(format!("session_checkpoint: {} opens work {}.", saved.checkpoint_id, saved.work_id))?;
    Ok(saved)
}

async fn hand_off(stage: &Stage, claude: &Agent) -> Result<Handoff> {
    let create =
        || claude.call("create_handoff", json!({"session_id": "login", "target_agent": "codex"}));
    let (handoff, why_a_file): (Handoff, _) = match create().await {
        Err(error) if error.code == Code::KeychainUnavailable => {
            stage.move_secrets_to_file()?;
            (create().await?, "the keychain is locked or does not answer")
        }
        created => (created?, "this machine has no keychain"),
    };
    detail(format!("create_handoff: {} is sealed for codex.", handoff.handoff_id))?;
    detail(match stage.person.call(&GetStatus {})?.secret_store {
        SecretStore::Keychain => "Its secret is in the OS keychain.".to_owned(),
        SecretStore::File => format!("Its secret is in an owner-only file, as {why_a_file}."),
    })?;
    Ok(handoff)
}

async fn resume(codex: &Agent) -> Result<()> {
    let brief = codex.read("resume", json!({"token_budget": BUDGET})).await?;
    for line in brief.lines() {
        detail(format!("| {line}").trim_end())?;
    }
    [OBJECTIVE, NEXT_STEP, "claude"]
        .into_iter()
        .try_for_each(|words| expect(brief.contains(words), format!("`{words}` in the brief")))
}

async fn carry_on(codex: &Agent, first: &CheckpointSaved) -> Result<()> {
    let notes = json!({
        "session_id": "rate-limit",
        "token_budget": BUDGET,
        "work_id": first.work_id,
        "objective": OBJECTIVE,
        "pending_work": ["Test that the count resets"],
        "completed_work": ["Count attempts", NEXT_STEP],
    });
    let second: CheckpointSaved = codex.call("session_checkpoint", notes).await?;
    let follows = second.supersedes == [first.checkpoint_id.as_str()];
    expect(follows && second.other_heads.is_empty(), "codex's checkpoint to follow claude's")?;
    detail(format!(
        "session_checkpoint: {} follows {}.",
        second.checkpoint_id, first.checkpoint_id
    ))?;

    let work: WorkHistory = codex.call("get_work", json!({"work_id": first.work_id})).await?;
    let authors = work.checkpoints.iter().map(|checkpoint| checkpoint.agent.as_str());
    expect(authors.eq(["codex", "claude"]), "both checkpoints in the work")?;
    detail(format!("get_work: {} holds both agents' checkpoints.", first.work_id))
}

async fn accept(codex: &Agent, handoff: &Handoff) -> Result<()> {
    let accepted: HandoffAccepted =
        codex.call("accept_handoff", json!({"handoff_id": handoff.handoff_id})).await?;
    expect(accepted.verified && accepted.source_agent == "claude", "claude's seal on the handoff")?;
    expect(accepted.state == Some(state()), "the handoff to carry claude's state")?;
    detail(format!("accept_handoff: the seal is good, and codex now has {}.", state()))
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

/// Unlike `println!`, which would panic past the clearing up when the reader has gone.
fn say(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").map_err(|error| failure(format!("could not print: {error}")))
}
