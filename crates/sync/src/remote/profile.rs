//! Takes a bucket's keys from a profile in AWS's configuration files, or from the profile's `credential_process`.
//!
//! The library is given a way to read files and to run a program, but no HTTP client and no environment. So nothing in
//! it can contact a cloud's metadata address, whatever the profile says.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use futures::FutureExt;
use reqsign_aws_core::{ProcessCredentialProvider, ProfileCredentialProvider, SharedConfig};
use reqsign_core::{CommandExecute, CommandOutput, Context, Error, FileRead, ProvideCredential};
use serde::{Deserialize, Serialize};

use super::{Credentials, RemoteError};

/// How long a `credential_process` may run. It may be waiting for the person to unlock a password manager.
const PROCESS_TIMEOUT: Duration = Duration::from_secs(60);
/// Keys are renewed this long before they expire, so that they last for a round of sync.
const RENEWED_BEFORE: Duration = Duration::from_secs(5 * 60);

/// Where a profile is. These values come from the person's shell, since the daemon's environment differs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    pub config_file: String,
    pub credentials_file: String,
    /// The `PATH` in which the `credential_process` is looked for.
    pub search_path: Option<String>,
}

/// The keys that a profile gave.
#[derive(Clone)]
pub struct Issued {
    pub credentials: Credentials,
    /// A program's keys are reused until they expire. A file's are read for each round, since other tools renew them
    /// there.
    is_from_process: bool,
    expires_at: Option<SystemTime>,
}

impl Issued {
    pub fn is_reusable(&self) -> bool {
        self.is_from_process
            && self.expires_at.is_none_or(|end| SystemTime::now() + RENEWED_BEFORE < end)
    }
}

impl Profile {
    /// The profile's `endpoint_url` and `region`.
    pub fn address(&self) -> Result<(Option<String>, Option<String>), RemoteError> {
        let settings = self.settings()?;
        Ok((settings.endpoint_url().map(str::to_owned), settings.region().map(str::to_owned)))
    }

    pub fn issue(&self) -> Result<Issued, RemoteError> {
        let (settings, context) = (self.settings()?, self.context());
        let stored = ProfileCredentialProvider::new()
            .with_profile(&self.name)
            .with_config_file(&self.config_file)
            .with_credentials_file(&self.credentials_file);
        let stored = self.finish(stored.provide_credential(&context))?;
        let is_from_process = stored.is_none();
        let found = match settings.get("credential_process").filter(|_| is_from_process) {
            // Keys beside a role are only for assuming that role, and would act as someone else.
            _ if settings.get("role_arn").is_some() => None,
            Some(command) => {
                let process = ProcessCredentialProvider::new().with_command(command);
                self.finish(process.provide_credential(&context))?
            }
            None => stored,
        };
        let found =
            found.ok_or_else(|| self.fault("it has no keys or `credential_process` of its own"))?;
        Ok(Issued {
            is_from_process,
            expires_at: found.expires_in.map(|time| time.as_system_time()),
            credentials: Credentials {
                access_key_id: found.access_key_id,
                secret_access_key: found.secret_access_key,
                session_token: found.session_token,
            },
        })
    }

    fn settings(&self) -> Result<reqsign_aws_core::Profile, RemoteError> {
        let files = SharedConfig::new()
            .with_profile(&self.name)
            .with_config_file(&self.config_file)
            .with_credentials_file(&self.credentials_file);
        self.finish(files.load(&self.context()))
    }

    fn context(&self) -> Context {
        Context::new().with_file_read(Files).with_command_execute(self.clone())
    }

    /// Runs one of the library's futures. It is ready at once, because files and programs are waited for by blocking.
    fn finish<T>(
        &self,
        work: impl Future<Output = reqsign_core::Result<T>>,
    ) -> Result<T, RemoteError> {
        let outcome = work.now_or_never().ok_or_else(|| self.fault("it could not be read"))?;
        outcome.map_err(|error| self.fault(&error.to_string()))
    }

    fn fault(&self, reason: &str) -> RemoteError {
        RemoteError::Profile { name: self.name.clone(), reason: reason.to_owned() }
    }

    /// Runs a `credential_process`. Its standard error is dropped, since that could hold a secret.
    fn run(&self, program: &str, arguments: &[&str]) -> io::Result<CommandOutput> {
        let mut child = Command::new(program)
            .args(arguments)
            .envs(self.search_path.iter().map(|path| ("PATH", path)))
            .env("AWS_CONFIG_FILE", &self.config_file)
            .env("AWS_SHARED_CREDENTIALS_FILE", &self.credentials_file)
            // The program is often the AWS CLI, which would otherwise try the metadata address itself.
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (pipe, (sender, printed)) = (child.stdout.take(), mpsc::channel());
        thread::spawn(move || pipe.map(|pipe| sender.send(io::read_to_string(pipe))));
        let printed = printed.recv_timeout(PROCESS_TIMEOUT).inspect_err(|_| _ = child.kill());
        let status = child.wait()?.code().unwrap_or(-1);
        let stdout = printed.map_err(|_| io::ErrorKind::TimedOut)??.into_bytes();
        Ok(CommandOutput { status, stdout, stderr: Vec::new() })
    }
}

impl CommandExecute for Profile {
    async fn command_execute<'a>(
        &'a self,
        program: &'a str,
        arguments: &'a [&'a str],
    ) -> reqsign_core::Result<CommandOutput> {
        let failed = |error| Error::unexpected(format!("`{program}` could not be run: {error}"));
        self.run(program, arguments).map_err(failed)
    }
}

#[derive(Debug)]
struct Files;

impl FileRead for Files {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        fs::read(path).map_err(|error| Error::unexpected(error.to_string()))
    }
}
