use std::process::ExitCode;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use baton_api::daemon::{CONSENT_WARNING, DaemonStatus, GetStatus, Stop};
use baton_api::{Client, Code, Error, Home, Operation, Result, ago};
use baton_server::{Config, Daemon};
use indicatif::HumanBytes;
use jiff::Timestamp;
use serde_json::json;

use crate::console::{Console, Outcome};

/// The exit status that service managers take to mean "not running".
const NOT_RUNNING: u8 = 3;
/// The timeout for `status` and `stop`. It is short, because a healthy daemon answers these at once however busy it is.
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Serve {
    /// Detach from the terminal, and report a failure to start as JSON; used when a client starts the daemon
    #[arg(long, hide = true)]
    pub detached: bool,
}

impl Serve {
    pub fn run(self, console: &Console) -> Outcome {
        let home = Home::find()?;
        #[cfg(target_os = "linux")]
        join_session_bus(&home)?;
        if self.detached {
            return Ok(serve_detached(home));
        }
        let Some(daemon) = Daemon::start(home.clone())? else {
            let cause = format!("A daemon is already running for {}.", home.path().display());
            return Err(Error::new(
                Code::Conflict,
                cause,
                "`baton status` describes it, and `baton stop` ends it.",
            ));
        };
        let url = daemon.url().unwrap_or("the socket only");
        console.show(&json!({ "url": daemon.url() }), |_| {
            format!("Serving {} at {url}.", home.path().display())
        })?;
        daemon.run().map(|()| ExitCode::SUCCESS)
    }
}

fn serve_detached(home: Home) -> ExitCode {
    // Start a new Unix session, so that the daemon outlives the terminal and the process group of the client that
    // started it.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    match Daemon::start(home).and_then(|daemon| daemon.map_or(Ok(()), Daemon::run)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = serde_json::to_writer(std::io::stderr(), &error);
            ExitCode::FAILURE
        }
    }
}

/// Re-executes the daemon with the D-Bus address in its environment, if the address was missing and can be found. The
/// keychain library reads it only from there.
#[cfg(target_os = "linux")]
fn join_session_bus(home: &Home) -> Result<()> {
    use std::os::unix::process::CommandExt;
    let Some(address) = baton_server::session_bus(home) else { return Ok(()) };
    let mut again = std::process::Command::new(crate::console::program()?);
    Err(Error::internal(
        again.args(std::env::args_os().skip(1)).env("DBUS_SESSION_BUS_ADDRESS", address).exec(),
    ))
}

pub fn status(console: &Console) -> Outcome {
    let home = Home::find()?;
    let machine = super::setup::machine().ok().filter(|_| Config::traces_enabled(&home));
    let consent = machine.and_then(|machine| baton_clients::consent_warning(&machine));
    let Some(mut status) = if_running(console, GetStatus {})? else {
        let outage = baton_api::outage::warning(&home, Timestamp::now());
        let warnings = Vec::from_iter(outage.into_iter().chain(consent));
        let output = json!({ "running": false, "pid": null, "warnings": warnings });
        console.show(&output, |_| {
            let lines = warnings.iter().map(|warning| format!("\nWarning    {warning}"));
            format!(
                "Not running. The first call that needs it starts it.{}",
                String::from_iter(lines)
            )
        })?;
        return Ok(ExitCode::from(NOT_RUNNING));
    };
    // Just after an upgrade, the running daemon may be an older version that does not give this warning itself.
    if !status.warnings.iter().any(|warning| warning.starts_with(CONSENT_WARNING)) {
        status.warnings.extend(consent);
    }
    let mut output = serde_json::to_value(&status).map_err(Error::internal)?;
    output["running"] = true.into();
    console.show(&output, |_| describe(&status))
}

fn describe(status: &DaemonStatus) -> String {
    let agents = if status.connected_agents.is_empty() {
        "none".to_owned()
    } else {
        status.connected_agents.join(", ")
    };
    let search = match (&status.model, status.pending_vectors) {
        (None, _) => "by words only; `baton model fetch` adds meaning".to_owned(),
        (Some(folder), 0) => format!("by words and meaning ({})", folder.display()),
        (Some(folder), pending) => {
            format!("by words and meaning ({}), {pending} vectors to go", folder.display())
        }
    };
    let lines = [
        format!(
            "Baton {}, pid {}, started {}",
            status.version,
            status.pid,
            ago(status.started_at, Timestamp::now())
        ),
        format!("Data       {} ({} entries)", status.home.display(), status.entries),
        format!("HTTP       {}", status.url.as_deref().unwrap_or("none")),
        format!("Secrets    {}", super::store::place(status.secret_store)),
        format!("Search     {search}"),
        format!(
            "Snapshots  {} of {}",
            HumanBytes(status.snapshot_bytes),
            HumanBytes(status.snapshot_limit_bytes)
        ),
        format!("Connected  {agents}"),
    ];
    lines
        .into_iter()
        .chain(status.warnings.iter().map(|warning| format!("Warning    {warning}")))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn stop(console: &Console) -> Outcome {
    let pid = stop_and_wait(console)?;
    console.show(&json!({ "stopped": pid }), |_| {
        pid.map_or("It was not running.".to_owned(), |pid| format!("Stopped {pid}."))
    })
}

/// Stops the daemon and waits for it to exit. Returns its pid, or `None` if it was not running.
pub fn stop_and_wait(console: &Console) -> Result<Option<u32>> {
    let pid = if_running(console, Stop {})?.map(|stopping| stopping.pid);
    // The daemon has fully stopped once its lock is free, or once a daemon with another pid answers.
    let (home, deadline) = (Home::find()?, Instant::now() + Duration::from_secs(30));
    while pid.is_some() && home.is_locked() {
        if matches!(if_running(console, GetStatus {}), Ok(Some(status)) if Some(status.pid) != pid)
        {
            break;
        }
        if Instant::now() > deadline {
            return Err(Error::new(
                Code::DaemonUnavailable,
                "The daemon is still finishing a write.",
                "Try again shortly.",
            ));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(pid)
}

fn if_running<O: Operation>(console: &Console, input: O) -> Result<Option<O::Output>> {
    match call_within(TIMEOUT, console.passive_client(console.identity())?, input)? {
        Err(error) if error.code == Code::DaemonUnavailable && !error.is_out_of_reach() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Calls an operation with a short timeout. The outer error means that the daemon did not answer in time; the inner
/// result is the operation's.
pub fn call_within<O: Operation>(
    timeout: Duration,
    client: Client,
    input: O,
) -> Result<Result<O::Output>> {
    let lock = client.home().lock_file();
    let (sender, answer) = mpsc::channel();
    std::thread::spawn(move || drop(sender.send(client.call(&input))));
    answer.recv_timeout(timeout).map_err(|_| {
        Error::new(
            Code::DaemonUnavailable,
            format!("The daemon did not answer within {} s.", timeout.as_secs()),
            format!(
                "After an upgrade, wait. Otherwise end the `baton serve` that holds {}.",
                lock.display()
            ),
        )
    })
}
