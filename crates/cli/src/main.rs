//! The `baton` command. Each subcommand parses, calls an operation, and prints; the rules live in the daemon.

mod commands;
mod console;
mod demo;
mod help;
mod shell;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    agent, artefact, call, constraint, daemon, erase, export, handoff, import, lease, mcp, memory,
    review, sharing, store, verify, work, workspace,
};
use crate::console::{Console, Options, Outcome};

/// One agent stops, and any other carries on.
#[derive(Parser)]
#[command(name = "baton", version)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Connect the coding agents on this machine
    Setup(commands::setup::Setup),
    /// Watch one agent be cut off and another carry on, in a throw-away repository
    Demo(demo::Demo),
    /// Open Baton's window in a browser, through a one-time link
    Ui(commands::ui::Ui),
    /// Start another agent here, with the brief of the work that one left unfinished
    Continue(commands::carry_on::Continue),
    /// Print the brief that an agent would get here
    Resume(work::Resume),
    /// Say what your agents did, day by day, as Markdown
    Log(commands::log::Log),
    /// Search work, conversations, facts, decisions and cases; or ask who changed a file
    Search(commands::search::Search),
    /// Search, add and correct facts
    #[command(subcommand)]
    Memory(memory::Command),
    /// See and decide what waits for your review
    Review(review::Review),
    /// Set rules for agents, and check an action against them
    #[command(subcommand)]
    Constraint(constraint::Command),
    /// List work, and read its checkpoints
    #[command(subcommand)]
    Work(work::Command),
    /// See what Baton has read of your agents' chats
    #[command(subcommand)]
    Conversation(commands::conversation::Command),
    /// Store large outputs, and read them back
    #[command(subcommand)]
    Artefact(artefact::Command),
    /// See which agent has leased what, and end a lease
    #[command(subcommand)]
    Lease(lease::Command),
    /// Call any operation, and print its JSON
    Call(call::Call),
    /// Serve MCP on standard input and output, for an agent
    Mcp(mcp::Mcp),
    /// Answer a client's lifecycle hook, for an agent
    Hook(commands::hook::Hook),
    /// Add, list and revoke agents and their keys
    #[command(subcommand)]
    Agent(agent::Command),
    /// Let an agent in a container share this machine's Baton
    #[command(subcommand)]
    Container(commands::container::Command),
    /// Check a workspace's instruction and state files
    Init(commands::init::Init),
    /// Give the status and the next action, from the state files and the last checkpoint
    Boot(commands::boot::Boot),
    /// Look for prompt injection and hidden text in files
    Scan(commands::scan::Scan),
    /// List and watch projects, and join two into one
    #[command(subcommand)]
    Workspace(workspace::Command),
    /// Show or switch whether agents may continue each other's work
    Sharing(sharing::Sharing),
    /// List, save, accept and revoke handoffs
    #[command(subcommand)]
    Handoff(handoff::Command),
    /// Renew the handoff secret
    #[command(subcommand)]
    Keys(handoff::Keys),
    /// List who received what, and under which policy
    Audit(sharing::Audit),
    /// Check the signatures and bodies of the store, or of an export
    Verify(verify::Verify),
    /// Exchange what is new with your other devices, through a folder or a bucket
    Sync(commands::sync::Sync),
    /// Write every entry and artefact to one file
    Backup(commands::backup::Backup),
    /// Replace the store with a backup
    Restore(commands::backup::Restore),
    /// Write everything, one project or one work item to a signed file
    Export(export::Export),
    /// Import an export, another tool's memory, or Markdown notes
    Import(import::Import),
    /// Destroy a record's text for good
    Erase(erase::Erase),
    /// Rebuild all derived tables and indexes from the log
    Rebuild,
    /// Choose where secrets are kept
    #[command(subcommand)]
    Secrets(store::Secrets),
    /// Download the model that lets search match by meaning
    #[command(subcommand)]
    Model(commands::model::Command),
    /// Print a script that completes commands in your shell
    Completions(commands::completions::Completions),
    /// Write a man page for each command
    Man(commands::man::Man),
    /// Have systemd keep the daemon running, on a machine with no tray
    #[command(subcommand)]
    Service(commands::service::Command),
    /// Run the daemon in the foreground
    Serve(daemon::Serve),
    /// Check every part of Baton, and say how to fix each that fails
    Doctor(commands::doctor::Doctor),
    /// Describe the daemon, without starting it
    Status,
    /// Stop the daemon
    Stop,
}

impl Command {
    fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Setup(command) => command.run(console),
            Self::Demo(command) => command.run(console),
            Self::Ui(command) => command.run(console),
            Self::Continue(command) => command.run(console),
            Self::Resume(command) => command.run(console),
            Self::Log(command) => command.run(console),
            Self::Search(command) => command.run(console),
            Self::Memory(command) => command.run(console),
            Self::Review(command) => command.run(console),
            Self::Constraint(command) => command.run(console),
            Self::Work(command) => command.run(console),
            Self::Conversation(command) => command.run(console),
            Self::Artefact(command) => command.run(console),
            Self::Lease(command) => command.run(console),
            Self::Call(command) => command.run(console),
            Self::Mcp(command) => command.run(console),
            Self::Hook(command) => Ok(command.run(console)),
            Self::Agent(command) => command.run(console),
            Self::Container(command) => command.run(console),
            Self::Init(command) => command.run(console),
            Self::Boot(command) => command.run(console),
            Self::Scan(command) => command.run(console),
            Self::Workspace(command) => command.run(console),
            Self::Sharing(command) => command.run(console),
            Self::Handoff(command) => command.run(console),
            Self::Keys(command) => command.run(console),
            Self::Audit(command) => command.run(console),
            Self::Verify(command) => command.run(console),
            Self::Sync(command) => command.run(console),
            Self::Backup(command) => command.run(console),
            Self::Restore(command) => command.run(console),
            Self::Export(command) => command.run(console),
            Self::Import(command) => command.run(console),
            Self::Erase(command) => command.run(console),
            Self::Rebuild => store::rebuild(console),
            Self::Secrets(command) => command.run(console),
            Self::Model(command) => command.run(console),
            Self::Completions(command) => command.run(console),
            Self::Man(command) => command.run(console),
            Self::Service(command) => command.run(console),
            Self::Serve(command) => command.run(console),
            Self::Doctor(command) => command.run(console),
            Self::Status => daemon::status(console),
            Self::Stop => daemon::stop(console),
        }
    }
}

/// Replaces the standard streams with copies that cannot be inherited. On Windows a child process inherits the
/// originals even when it is given other streams, so a caller that reads this command's output to the end would wait
/// until the daemon exits.
#[cfg(windows)]
fn keep_streams_from_children() {
    use filedescriptor::{FileDescriptor, StdioDescriptor};
    let _originals = [
        FileDescriptor::redirect_stdio(&std::io::stdin(), StdioDescriptor::Stdin),
        FileDescriptor::redirect_stdio(&std::io::stdout(), StdioDescriptor::Stdout),
        FileDescriptor::redirect_stdio(&std::io::stderr(), StdioDescriptor::Stderr),
    ];
}

/// A smaller parser for `baton hook` alone. Hooks run before every tool call, so they skip the cost of building the
/// parser for all commands.
#[derive(Parser)]
struct HookArguments {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: HookCommand,
}

#[derive(Subcommand)]
enum HookCommand {
    Hook(commands::hook::Hook),
}

fn parse() -> Result<Arguments, clap::Error> {
    let names_hook = std::env::args_os().any(|word| word == "hook");
    match names_hook.then(HookArguments::try_parse) {
        Some(Ok(HookArguments { options, command: HookCommand::Hook(hook) })) => {
            Ok(Arguments { options, command: Command::Hook(hook) })
        }
        _ => help::parse(),
    }
}

fn main() -> ExitCode {
    #[cfg(windows)]
    keep_streams_from_children();
    let Arguments { mut options, command } = match parse() {
        Ok(arguments) => arguments,
        Err(error) => {
            return commands::hook::exit_on_usage_error(&error, &Arguments::command())
                .unwrap_or_else(|| {
                    console::report_misuse(&error);
                    error.exit()
                });
        }
    };
    if let Some(folder) = options.home.clone() {
        baton_api::Home::choose(folder);
    }
    let is_started_by_client = match &command {
        Command::Mcp(_) | Command::Hook(_) => true,
        Command::Serve(serve) if serve.detached => true,
        _ => shell::agent().is_some(),
    };
    if !is_started_by_client {
        baton_api::named_folder::allow_relative();
    }
    options.json |= matches!(command, Command::Call(_));
    let console = Console::new(options);
    console
        .permit_command()
        .and_then(|()| command.run(&console))
        .unwrap_or_else(|error| console.fail(&error))
}
