//! `baton sync`, and its subcommands for pairing devices.

mod carry;
mod devices;
mod wording;

use std::path::Path;
use std::process::ExitCode;

use baton_api::named_folder::expand_home;
use baton_api::sync::{
    AddRemote, AwsProfile, BucketAccess, ConfigureSync, Device, DropRemote, Exchange,
    GetSyncStatus, InitSync, JoinSync, LeaveSync, MakeInvite, RemoveDevice, RenameDevice, RunSync,
    Synced,
};
use baton_api::{Error, Operation, Result};
use indicatif::ProgressBar;

use crate::console::{Console, Outcome, absolute};
use crate::terminal::while_drawing;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Sync {
    /// Download and check every file of entries again, and replace any that are damaged
    #[arg(long)]
    check: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start syncing through a folder or a bucket, as the first device
    Init {
        #[command(flatten)]
        remote: Remote,
        /// What the other devices call this one [default: its host name]
        #[arg(long)]
        name: Option<String>,
        /// Keep this project's contents on this device from the start; may be repeated
        #[arg(long, value_name = "PROJECT")]
        keep_local: Vec<String>,
        /// Ask nothing, and leave carry off
        #[arg(long)]
        yes: bool,
    },
    /// Create an invite code with which one more device can join
    Invite {
        /// How many hours the invite is valid
        #[arg(long, default_value_t = 7 * 24, value_parser = clap::value_parser!(u32).range(1..))]
        hours: u32,
        /// Create a new recovery code instead; the old one stops working
        #[arg(long, conflicts_with = "hours")]
        recovery: bool,
    },
    /// Join the devices that sync through a remote, keeping this device's data
    Join {
        #[command(flatten)]
        remote: Remote,
        /// An invite, or the recovery code
        #[arg(long, value_name = "CODE", visible_alias = "recovery")]
        invite: String,
        /// What the other devices call this one [default: its host name]
        #[arg(long)]
        name: Option<String>,
        /// Keep this project's contents on this device from the start; may be repeated
        #[arg(long, value_name = "PROJECT")]
        keep_local: Vec<String>,
        /// Ask nothing, and leave carry off
        #[arg(long)]
        yes: bool,
    },
    /// Sync this project's traces, snapshots and unpushed commits too, or stop
    Carry {
        /// Each device chooses for what it sends
        #[arg(value_name = "on|off", action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
        on: bool,
    },
    /// Say what is waiting, when each device last synced, and what it is not known to have
    Status,
    /// List the paired devices
    Devices,
    /// Remove a device, so that it can read nothing new
    Remove {
        /// The device's id or name
        device: String,
    },
    /// Give a device another name
    Rename {
        /// The new name
        name: String,
        /// The device's id or present name [default: this device]
        #[arg(long)]
        device: Option<String>,
    },
    /// Use one more remote, or stop using one
    #[command(subcommand)]
    Remote(RemoteCommand),
    /// Keep a project's contents on this device
    KeepLocal {
        /// A folder, or a workspace's id
        #[arg(default_value = ".")]
        project: String,
        /// Let the project sync again
        #[arg(long)]
        undo: bool,
    },
    /// Set the size of the largest artefact that is sent or fetched
    Cap {
        /// The size limit, in MiB
        mib: u32,
    },
    /// Turn syncing in the background on or off
    Auto {
        /// When off, nothing is synced until you run `baton sync`
        #[arg(value_name = "on|off", action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
        background: bool,
    },
    /// Forget the pairing on this device, and keep its data
    Leave,
}

#[derive(clap::Subcommand)]
enum RemoteCommand {
    /// Add another remote to sync through
    Add(Remote),
    /// Give a bucket new keys or another profile, keeping its endpoint and region
    Renew(Remote),
    /// Stop using a remote; its files are not deleted
    Remove {
        /// The remote, as `baton sync status` lists it
        remote: String,
    },
}

#[derive(clap::Args)]
struct Remote {
    /// A folder, or s3://BUCKET/PREFIX with keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or in a profile
    remote: String,
    /// The URL of the S3 service, unless it is Amazon's [default: AWS_ENDPOINT_URL]
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The bucket's region [default: AWS_REGION]
    #[arg(long)]
    region: Option<String>,
    /// Take the bucket's keys from this AWS profile whenever they are needed [default: AWS_PROFILE, if no keys are set]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

impl Remote {
    /// Makes a folder's path absolute, or reads a bucket's settings from the environment. The daemon cannot, since its
    /// working directory and environment differ.
    fn resolve(self) -> Result<(String, Option<BucketAccess>)> {
        if !self.remote.contains("://") {
            return Ok((located(self.remote)?, None));
        }
        let endpoints = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
        let key = |name| variable(&[name]).filter(|_| self.profile.is_none());
        let bucket = BucketAccess {
            endpoint: self.endpoint.or_else(|| variable(&endpoints)),
            region: self.region.or_else(|| variable(&["AWS_REGION", "AWS_DEFAULT_REGION"])),
            access_key_id: key("AWS_ACCESS_KEY_ID"),
            secret_access_key: key("AWS_SECRET_ACCESS_KEY"),
            session_token: key("AWS_SESSION_TOKEN"),
            profile: aws_profile(self.profile)?,
        };
        Ok((self.remote, Some(bucket)))
    }
}

/// The profile that was named, or else AWS's default profile if the person has AWS's files at all.
fn aws_profile(name: Option<String>) -> Result<Option<AwsProfile>> {
    let file = |variable_name, usual: &str| -> Result<_> {
        let path = variable(&[variable_name]).unwrap_or_else(|| format!("~/.aws/{usual}"));
        absolute(&expand_home(Path::new(&path))?)
    };
    let config = file("AWS_CONFIG_FILE", "config")?;
    let credentials = file("AWS_SHARED_CREDENTIALS_FILE", "credentials")?;
    let default = (config.exists() || credentials.exists()).then(|| "default".to_owned());
    Ok(name.or_else(|| variable(&["AWS_PROFILE"])).or(default).map(|name| AwsProfile {
        name,
        config_file: config.display().to_string(),
        credentials_file: credentials.display().to_string(),
        search_path: variable(&["PATH"]),
    }))
}

/// The value of the first of these environment variables that is set and not blank.
fn variable(names: &[&str]) -> Option<String> {
    let mut values = names.iter().flat_map(std::env::var).map(|value| value.trim().to_owned());
    values.find(|value| !value.is_empty())
}

fn located(remote: String) -> Result<String> {
    if remote.contains("://") {
        return Ok(remote);
    }
    Ok(absolute(Path::new(&remote))?.display().to_string())
}

fn folder_or_id(project: String) -> Result<String> {
    if Path::new(&project).is_dir() { located(project) } else { Ok(project) }
}

fn keep_all_local(console: &Console, projects: Vec<String>) -> Result<()> {
    projects.into_iter().try_for_each(|project| {
        let keep_local = Some(folder_or_id(project)?);
        console.call(&ConfigureSync { keep_local, ..ConfigureSync::default() }).map(drop)
    })
}

fn list(console: &Console, devices: &[Device]) -> Outcome {
    console.show(&serde_json::json!({ "devices": devices }), |_| devices::table(devices))
}

impl Sync {
    pub fn run(self, console: &Console) -> Outcome {
        let configure =
            |input: ConfigureSync| console.show(&console.call(&input)?, wording::choices);
        match self.command {
            None => sync(console, &RunSync { check: self.check }),
            Some(Command::Init { remote, name, keep_local, yes }) => {
                keep_all_local(console, keep_local)?;
                let (remote, bucket) = remote.resolve()?;
                let paired = with_progress(console, &InitSync { remote: remote.clone(), bucket, name })?;
                console.show(&paired, |paired| wording::started(paired, &remote))?;
                carry::offer(console, yes)?;
                Ok(verdict(console, &paired.remotes))
            }
            Some(Command::Invite { hours, recovery }) => {
                let ttl_seconds = Some(u64::from(hours) * 3600);
                let invitation = with_progress(console, &MakeInvite { ttl_seconds, recovery })?;
                console.show(&invitation, wording::invitation)
            }
            Some(Command::Join { remote, invite, name, keep_local, yes }) => {
                keep_all_local(console, keep_local)?;
                let (remote, bucket) = remote.resolve()?;
                let paired = with_progress(console, &JoinSync { remote, bucket, invite, name })?;
                console.show(&paired, |paired| format!("Paired.\n{}", wording::exchanges(&paired.remotes)))?;
                carry::offer(console, yes)?;
                Ok(verdict(console, &paired.remotes))
            }
            Some(Command::Carry { on }) => carry::set(console, on),
            Some(Command::Status) => console.show(&console.call(&GetSyncStatus {})?, wording::status),
            Some(Command::Devices) => list(console, &console.call(&GetSyncStatus {})?.devices),
            Some(Command::Rename { name, device }) => {
                list(console, &console.call(&RenameDevice { device, name })?.devices)
            }
            Some(Command::Remove { device }) => {
                console.show(&with_progress(console, &RemoveDevice { device })?, wording::removed)
            }
            Some(Command::Remote(RemoteCommand::Add(remote))) => {
                let (remote, bucket) = remote.resolve()?;
                sync(console, &AddRemote { remote, bucket })
            }
            Some(Command::Remote(RemoteCommand::Renew(remote))) => renew(console, remote),
            Some(Command::Remote(RemoteCommand::Remove { remote })) => {
                console.show(&console.call(&DropRemote { remote: located(remote)? })?, wording::status)
            }
            Some(Command::KeepLocal { project, undo }) => {
                let project = folder_or_id(project)?;
                let (keep_local, share) = if undo { (None, Some(project)) } else { (Some(project), None) };
                configure(ConfigureSync { keep_local, share, ..ConfigureSync::default() })
            }
            Some(Command::Cap { mib }) => {
                let artefact_cap_bytes = Some(u64::from(mib) << 20);
                configure(ConfigureSync { artefact_cap_bytes, ..ConfigureSync::default() })
            }
            Some(Command::Auto { background }) => {
                configure(ConfigureSync { background: Some(background), ..ConfigureSync::default() })
            }
            Some(Command::Leave) => console.show(&console.call(&LeaveSync {})?, |_| {
                "This device syncs no more. The others go on sharing with it until one removes it.".into()
            }),
        }
    }
}

fn renew(console: &Console, remote: Remote) -> Outcome {
    let (remote, bucket) = remote.resolve()?;
    let known = console.call(&GetSyncStatus {})?.remotes;
    if bucket.is_none() || known.iter().all(|it| it.remote != remote.trim().trim_end_matches('/')) {
        let cause = format!("`{remote:.200}` is not a bucket that this device syncs with.");
        return Err(Error::not_found(cause, "`baton sync status` lists the remotes."));
    }
    sync(console, &AddRemote { remote, bucket })
}

fn sync(console: &Console, input: &impl Operation<Output = Synced>) -> Outcome {
    let synced = with_progress(console, input)?;
    console.show(&synced, wording::synced)?;
    Ok(if synced.removed { ExitCode::FAILURE } else { verdict(console, &synced.remotes) })
}

/// Prints each remote's error and picks the exit status. One unreachable remote among several is not a failure, since a
/// USB stick is usually unplugged.
fn verdict(console: &Console, remotes: &[Exchange]) -> ExitCode {
    let errors: Vec<&Error> = remotes.iter().filter_map(|remote| remote.error.as_ref()).collect();
    errors.iter().for_each(|error| console.warn(error));
    let has_refused = remotes.iter().flat_map(|remote| &remote.unread).any(|file| file.refused);
    if has_refused || !remotes.iter().any(Exchange::is_complete) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}

fn with_progress<O: Operation>(console: &Console, input: &O) -> Result<O::Output> {
    let client = console.client()?;
    let update = |bar: &ProgressBar| {
        if let Some(progress) =
            client.call(&GetSyncStatus {}).ok().and_then(|status| status.progress)
        {
            bar.set_length(progress.total);
            bar.set_position(progress.done);
            bar.set_message(baton_api::printable(&progress.doing));
        }
    };
    while_drawing("{msg} {wide_bar} {percent}%", update, || client.call(input))
}
