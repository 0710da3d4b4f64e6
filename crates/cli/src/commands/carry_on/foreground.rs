//! Runs a program in the foreground of this terminal, while this process survives signals so that it can clean up
//! afterwards.

use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use baton_api::{Error, Result};
use tokio::runtime::Runtime;

use self::signals::Signals;
use crate::console::Outcome;

pub struct Foreground {
    signals: Signals,
    runtime: Runtime,
}

impl Foreground {
    /// Installs signal handlers, after which neither Ctrl-C nor closing the terminal ends this process.
    pub fn enter() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::internal)?;
        let signals = runtime.block_on(async { Signals::catch() }).map_err(Error::internal)?;
        Ok(Self { signals, runtime })
    }

    /// Runs `command` to its end, and gives its exit status as a shell would.
    pub fn run(self, command: Command) -> Outcome {
        let Self { signals, runtime } = self;
        let program = PathBuf::from(command.get_program());
        let status: io::Result<_> = runtime.block_on(async {
            signals.wait_for(tokio::process::Command::from(command).spawn()?).await
        });
        let status = status.map_err(|error| Error::file("start", &program, &error))?;
        Ok(status
            .and_then(|code| u8::try_from(code).ok())
            .map_or(ExitCode::FAILURE, ExitCode::from))
    }
}

#[cfg(unix)]
mod signals {
    use std::io;
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};
    use tokio::process::Child;
    use tokio::signal::unix::{self, SignalKind, signal};

    pub struct Signals {
        terminate: unix::Signal,
        hangup: unix::Signal,
    }

    impl Signals {
        pub fn catch() -> io::Result<Self> {
            // Ignore SIGINT and SIGQUIT, which the terminal sends to the child too. Tokio's handlers stay installed
            // after the listeners are dropped.
            drop((signal(SignalKind::interrupt())?, signal(SignalKind::quit())?));
            Ok(Self {
                terminate: signal(SignalKind::terminate())?,
                hangup: signal(SignalKind::hangup())?,
            })
        }

        /// Waits for the child to exit, forwarding the signals that may have been sent only to this process.
        pub async fn wait_for(mut self, mut child: Child) -> io::Result<Option<i32>> {
            loop {
                let received = tokio::select! {
                    status = child.wait() => {
                        let status = status?;
                        return Ok(status.code().or(status.signal().map(|signal| 128 + signal)));
                    }
                    _ = self.terminate.recv() => Signal::TERM,
                    _ = self.hangup.recv() => Signal::HUP,
                };
                if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
                    let _ = kill_process(pid, received);
                }
            }
        }
    }
}

#[cfg(windows)]
mod signals {
    use std::io;

    use tokio::process::Child;
    use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

    /// Keeps Ctrl-C and Ctrl-Break from ending this process. The console sends both to the child too, so nothing is
    /// forwarded.
    pub struct Signals {
        _listeners: (CtrlC, CtrlBreak),
    }

    impl Signals {
        pub fn catch() -> io::Result<Self> {
            Ok(Self { _listeners: (ctrl_c()?, ctrl_break()?) })
        }

        pub async fn wait_for(self, mut child: Child) -> io::Result<Option<i32>> {
            Ok(child.wait().await?.code())
        }
    }
}
