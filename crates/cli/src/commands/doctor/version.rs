//! Asks a client for its version.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use baton_api::Home;
use tokio::io::AsyncReadExt;

const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_OUTPUT: u64 = 4096;

/// The version that `program --version` prints, or `None` if it prints none in time.
pub async fn ask(program: &Path) -> Option<String> {
    let mut command = tokio::process::Command::new(program);
    command.arg("--version").current_dir(Home::user().ok()?).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    // Many clients are started by a launcher, and a process group lets one signal end both.
    #[cfg(unix)]
    command.process_group(0);
    let mut client = command.spawn().ok()?;
    let (mut output, mut printed) = (client.stdout.take()?.take(MOST_OUTPUT), Vec::new());
    let _ = tokio::time::timeout(TIMEOUT, output.read_to_end(&mut printed)).await;
    #[cfg(unix)]
    if let Some(group) = client.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed()))
    {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    version_in(&String::from_utf8_lossy(&printed)).map(str::to_owned)
}

fn version_in(printed: &str) -> Option<&str> {
    let words = printed.split(|c: char| !c.is_ascii_alphanumeric() && !".-+".contains(c));
    let mut words = words.map(|word| word.trim_start_matches('v').trim_end_matches('.'));
    words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}
