//! Finds the process of the client that started this hook or MCP server. Processes are looked up one by one, never
//! listed, because the client is waiting for the hook.

use std::path::Path;

use baton_api::event::Process;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// Shells and launchers that may sit between a client and a command that it runs.
const WRAPPERS: &[&str] = &[
    "ash",
    "bash",
    "baton",
    "busybox",
    "cmd",
    "csh",
    "dash",
    "env",
    "fish",
    "ksh",
    "nu",
    "powershell",
    "pwsh",
    "sh",
    "sudo",
    "tcsh",
    "time",
    "timeout",
    "zsh",
];
/// Limits the walk up the parent processes, which can loop on Windows because a dead parent's pid may be reused.
const MOST_WRAPPERS: usize = 16;

/// The nearest ancestor of this process that is not a shell or a wrapper.
pub fn client() -> Option<Process> {
    ClientProcess::find().process
}

/// The current process.
pub fn current() -> Option<Process> {
    let pid = Pid::from_u32(std::process::id());
    look_up(&mut System::new().ok()?, pid, ProcessRefreshKind::nothing()).map(identify)
}

/// Whether a process is still running. A zombie counts as ended.
pub fn is_alive(process: Process) -> bool {
    let Ok(mut system) = System::new() else { return false };
    look_up(&mut system, Pid::from_u32(process.pid), ProcessRefreshKind::nothing()).is_some_and(
        |found| {
            identify(found) == process
                && !matches!(found.status(), ProcessStatus::Zombie | ProcessStatus::Dead)
        },
    )
}

/// The client's process and command line. The fields are empty if no client process was found.
#[derive(Default)]
pub struct ClientProcess {
    pub process: Option<Process>,
    /// The client's command line, starting with the program.
    pub(crate) arguments: Vec<String>,
}

impl ClientProcess {
    pub fn find() -> Self {
        Self::above(Pid::from_u32(std::process::id())).unwrap_or_default()
    }

    fn above(child: Pid) -> Option<Self> {
        let mut system = System::new().ok()?;
        let mut parent = look_up(&mut system, child, ProcessRefreshKind::nothing())?.parent();
        let details =
            ProcessRefreshKind::nothing().with_exe(UpdateKind::Always).with_cmd(UpdateKind::Always);
        for _ in 0..MOST_WRAPPERS {
            let ancestor = look_up(&mut system, parent?, details)?;
            if !is_wrapper(ancestor) {
                let arguments = ancestor.cmd().iter().map(|word| word.to_string_lossy().into());
                return Some(Self {
                    process: Some(identify(ancestor)),
                    arguments: arguments.collect(),
                });
            }
            parent = ancestor.parent();
        }
        None
    }

    /// The arguments that follow `program` on the client's command line, whether it was run directly or through an
    /// interpreter such as `node`. `None` if the client is not `program`.
    pub(crate) fn arguments_of(&self, program: &str) -> Option<Vec<&str>> {
        let is_program = |(at, word): (usize, &String)| {
            let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
            (at == 0 || name != *word) && name.trim_start_matches('.').starts_with(program)
        };
        let rest = &self.arguments[self.arguments.iter().enumerate().position(is_program)? + 1..];
        Some(rest.iter().map(String::as_str).take_while(|word| *word != "--").collect())
    }

    /// Whether the client's standard input and output are both terminals. `None` except on Linux, the only system that
    /// shows this for another process.
    pub(crate) fn is_on_terminal(&self) -> Option<bool> {
        let is_terminal = |descriptor: u8| {
            let file = std::fs::read_link(format!("/proc/{}/fd/{descriptor}", self.process?.pid));
            let file = file.ok()?.into_os_string().into_string().ok()?;
            Some(file.starts_with("/dev/pts/") || file.starts_with("/dev/tty"))
        };
        Some(is_terminal(0)? && is_terminal(1)?)
    }
}

fn look_up(system: &mut System, pid: Pid, kind: ProcessRefreshKind) -> Option<&sysinfo::Process> {
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, kind.without_tasks());
    system.process(pid)
}

fn identify(process: &sysinfo::Process) -> Process {
    // On Linux, use the start time relative to boot. The absolute time shifts whenever the system clock is set.
    let origin =
        if cfg!(target_os = "linux") { System::boot_time().unwrap_or_default() } else { 0 };
    Process { pid: process.pid().as_u32(), started: process.start_time().saturating_sub(origin) }
}

/// Whether a process is a shell or launcher. Its executable is checked as well as its name, since a shell that runs a
/// script takes the script's name.
fn is_wrapper(process: &sysinfo::Process) -> bool {
    let names = [Some(Path::new(process.name())), process.exe()];
    let mut stems = names.into_iter().filter_map(|name| name?.file_stem());
    stems.any(|stem| WRAPPERS.iter().any(|wrapper| stem.eq_ignore_ascii_case(wrapper)))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::*;

    fn running(pid: u32) -> Process {
        let mut system = System::new().unwrap();
        identify(look_up(&mut system, Pid::from_u32(pid), ProcessRefreshKind::nothing()).unwrap())
    }

    #[test]
    fn the_client_is_found_above_any_number_of_shells() {
        let script = r#"sh -c "sh -c 'echo \$\$; read line'; true"; true"#;
        let mut shell = Command::new("sh");
        let shell = shell.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut shell = shell.spawn().unwrap();
        let innermost = BufReader::new(shell.stdout.take().unwrap()).lines().next().unwrap();

        let launch = ClientProcess::above(innermost.unwrap().parse().unwrap()).unwrap();
        shell.wait().unwrap();
        assert_eq!(launch.process, Some(running(std::process::id())));
    }

    #[test]
    fn neither_a_zombie_nor_a_later_process_with_the_same_id_is_alive() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let process = running(child.id());
        assert!(
            is_alive(process) && !is_alive(Process { started: process.started + 1, ..process })
        );

        child.kill().unwrap();
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(120);
        while is_alive(process) {
            assert!(std::time::Instant::now() < deadline, "a zombie counts as alive");
            std::thread::yield_now();
        }
        child.wait().unwrap();
        assert!(!is_alive(process));
    }
}
