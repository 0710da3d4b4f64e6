//! Opens the person's terminal, and runs one command line in it. The daemon writes and quotes that line.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use baton_api::{Error, Result};

/// A terminal that is still running after this long is taken to have opened.
const FAILS_WITHIN: Duration = Duration::from_secs(1);

/// Runs `line` in the first terminal that opens. That terminal stays open afterwards, so that an error can be read.
pub fn open(line: &str) -> Result<()> {
    if candidates(line).into_iter().any(opens) {
        return Ok(());
    }
    Err(Error::not_found("No terminal could be opened.", "Paste the command into one yourself."))
}

fn opens(mut terminal: Command) -> bool {
    // A new console on Windows is the process's own input and output.
    if cfg!(unix) {
        terminal.stdin(Stdio::null()).stdout(Stdio::null());
    }
    // Its own process group keeps the terminal open when this application is interrupted.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut terminal, 0);
    let Ok(mut child) = terminal.spawn() else { return false };
    let (report, exit) = mpsc::channel();
    std::thread::spawn(move || report.send(child.wait().is_ok_and(|status| status.success())));
    exit.recv_timeout(FAILS_WITHIN).unwrap_or(true)
}

#[cfg(all(unix, not(target_os = "macos")))]
fn candidates(line: &str) -> Vec<Command> {
    use std::env;
    use std::ffi::OsString;
    use std::path::Path;

    /// The desktop's own choices come first. Each has the arguments that precede the program to run.
    const TERMINALS: &[(&str, &[&str])] = &[
        ("xdg-terminal-exec", &[]),
        ("x-terminal-emulator", &["-e"]),
        ("ptyxis", &["--"]),
        ("gnome-terminal", &["--"]),
        ("kgx", &["--"]),
        ("konsole", &["-e"]),
        ("xfce4-terminal", &["-x"]),
        ("mate-terminal", &["-x"]),
        ("terminator", &["-x"]),
        ("ghostty", &["-e"]),
        ("kitty", &[]),
        ("alacritty", &["-e"]),
        ("wezterm", &["start", "--"]),
        ("foot", &[]),
        ("xterm", &["-e"]),
    ];
    /// The shells that read the line's quoting as a POSIX shell does.
    const SHELLS: [&str; 5] = ["bash", "zsh", "fish", "ksh", "dash"];

    let is_named = |program: &OsString, name: &str| Path::new(program).ends_with(name);
    // The person's own shell is run as an interactive one, because its start-up files often put the clients on PATH.
    let shell =
        env::var_os("SHELL").filter(|shell| SHELLS.iter().any(|name| is_named(shell, name)));
    let shell = shell.unwrap_or_else(|| "/bin/sh".into());
    let script = format!("{line}; exec \"$SHELL\"");

    let chosen = env::var_os("TERMINAL").filter(|program| !program.is_empty());
    let programs = chosen.into_iter().chain(TERMINALS.iter().map(|(name, _)| name.into()));
    let command = |program: OsString| {
        let known = TERMINALS.iter().find(|(name, _)| is_named(&program, name));
        let mut command = Command::new(program);
        command.args(known.map_or(&["-e"][..], |(_, arguments)| arguments));
        command.arg(&shell).args(["-i", "-c", &script]);
        command.env("SHELL", env::var_os("SHELL").unwrap_or_else(|| shell.clone()));
        command
    };
    programs.map(command).collect()
}

#[cfg(target_os = "macos")]
fn candidates(line: &str) -> Vec<Command> {
    // The line is passed as an argument, so that it is never read as AppleScript.
    const SCRIPT: &str = "on run argv\ntell application \"Terminal\"\ndo script (item 1 of argv)\nactivate\nend tell\nend run";
    let mut command = Command::new("osascript");
    command.args(["-e", SCRIPT, line]);
    vec![command]
}

#[cfg(windows)]
fn candidates(line: &str) -> Vec<Command> {
    const NEW_CONSOLE: u32 = 0x10;
    let command = |program| {
        let mut command = Command::new(program);
        command.args(["-NoExit", "-Command", line]);
        std::os::windows::process::CommandExt::creation_flags(&mut command, NEW_CONSOLE);
        command
    };
    ["pwsh", "powershell"].map(command).into()
}
