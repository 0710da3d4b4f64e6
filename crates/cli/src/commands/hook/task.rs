//! Runs work on a separate thread, so that the hook can time out on it and is not killed by its panic.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use baton_api::{Code, Error, Result};

const NEXT_STEP: &str = "Run `baton doctor`.";

pub struct Task<T>(Receiver<Result<T>>);

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        // If the thread cannot start or panics, the sender is dropped, and the receiver stops waiting.
        let _ = thread::Builder::new().spawn(move || drop(sender.send(work())));
        Self(receiver)
    }

    /// Waits for the work's result. Returns `None` if it is still running at the deadline.
    pub fn poll(&self, deadline: Instant) -> Option<Result<T>> {
        match self.0.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(outcome) => Some(outcome),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => {
                Some(Err(Error::new(Code::Internal, "The hook crashed.", NEXT_STEP)))
            }
        }
    }

    /// Like [`Task::poll`], but a missed deadline is an error, whose message calls the work `what`.
    pub fn finish(&self, deadline: Instant, what: &str) -> Result<T> {
        self.poll(deadline).unwrap_or_else(|| {
            Err(Error::new(Code::DaemonUnavailable, format!("{what} took too long."), NEXT_STEP))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_panic_is_an_error_at_once() {
        let task = Task::<()>::start(|| panic!("on purpose"));
        let fault = task.finish(Instant::now() + Duration::from_secs(3600), "It").unwrap_err();
        assert_eq!(fault.code, Code::Internal);
    }
}
