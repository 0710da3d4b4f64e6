//! Child processes, and waiting for what they do.

use std::hash::{BuildHasher, RandomState};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// The timeout for any wait in a test. It only exists to end a hang: nothing should take nearly this long, even on a
/// loaded machine.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(120);

/// Waits until `happened` is true.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A random number below `bound`. It is not seeded, because it is used for timing, which a seed could not reproduce
/// anyway.
pub fn random_below(bound: u64) -> u64 {
    RandomState::new().hash_one(()) % bound
}

/// A child that is killed when dropped.
pub struct Process(pub(crate) Child);

impl Process {
    #[track_caller]
    pub(crate) fn spawn(command: &mut Command) -> Self {
        match command.spawn() {
            Ok(child) => Self(child),
            Err(error) => panic!("could not start {:?}: {error}", command.get_program()),
        }
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Waits for the process to exit by itself.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually("the process ends", || !matches!(self.0.try_wait(), Ok(None)));
        self.0.wait().expect("its exit status")
    }

    pub(crate) fn kill(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
