//! Adds, opens and drops this device's remotes, and converts their errors into API errors.

use std::path::{Path, PathBuf};

use baton_api::sync::{AddRemote, BucketAccess, DropRemote, GetSyncStatus, SyncStatus, Synced};
use baton_api::{Code, Error};
use baton_sync::{
    Credentials, File, FileKind, Location, Refusal, Remote, RemoteError, RosterFile, SecretKey,
};
use itertools::Itertools;

use super::{remote_files, round, status, whereabouts};
use crate::kernel::{Call, Result};

/// A connection to a remote: a folder or an S3 bucket.
pub struct Link {
    pub location: Location,
    remote: Box<dyn Remote>,
    /// A bucket's credentials, held here so that [`Self::keep`] can save them in the keychain.
    credentials: Option<Credentials>,
}

impl Link {
    /// Opens a remote from the folder path or `s3://` address that the person typed.
    pub fn named(call: &Call, remote: &str, access: Option<BucketAccess>) -> Result<Self> {
        let BucketAccess { endpoint, region, access_key_id, secret_access_key, session_token } =
            access.unwrap_or_default();
        if !is_bucket(remote) {
            return Self::open(Location::Folder(folder(call, remote)?), None);
        }
        let Some((access_key_id, secret_access_key)) = access_key_id.zip(secret_access_key) else {
            let next_step = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and AWS_ENDPOINT_URL for any store but Amazon's.";
            return Err(Error::invalid("A bucket needs credentials.", next_step).into());
        };
        let url = remote.trim().trim_end_matches('/').to_owned();
        let credentials = Credentials { access_key_id, secret_access_key, session_token };
        Self::open(Location::Bucket { url, endpoint, region }, Some(credentials))
    }

    /// Opens one of this device's remotes, wherever it is now. Returns `None` if it is a folder
    /// that cannot be found, as on an unplugged USB stick.
    pub fn kept(call: &Call, location: &Location) -> Result<Option<Self>> {
        let Some(location) = whereabouts::find(call, location)? else { return Ok(None) };
        let credentials = matches!(location, Location::Bucket { .. })
            .then(|| call.secret(&location.to_string(), |json| serde_json::from_str(json).ok()));
        Self::open(location, credentials.transpose()?).map(Some)
    }

    fn open(location: Location, credentials: Option<Credentials>) -> Result<Self> {
        let remote =
            location.open(credentials.clone()).map_err(|error| failed(&location, &error))?;
        Ok(Self { location, remote, credentials })
    }

    /// Saves this remote, and any credentials, as one that this device syncs with.
    pub fn keep(self, call: &Call) -> Result<()> {
        let name = self.location.to_string();
        if let Some(credentials) = &self.credentials {
            call.keep_secret(&name, serde_json::to_string(credentials)?)?;
        }
        call.syncing().update(|state| {
            state.remotes.retain(|other| other.to_string() != name);
            state.remotes.push(self.location);
        })
    }

    pub fn call<T>(
        &self,
        request: impl FnOnce(&dyn Remote) -> Result<T, RemoteError>,
    ) -> Result<T> {
        Ok(request(&*self.remote).map_err(|error| failed(&self.location, &error))?)
    }

    pub fn get(&self, file: &File) -> Result<Option<Result<Vec<u8>, Refusal>>> {
        self.call(|remote| file.get(remote))
    }

    /// Downloads every roster file (the list of devices and their shared keys), still encrypted.
    pub fn roster_files(&self) -> Result<Vec<(File, Vec<u8>)>> {
        let files = self.call(|remote| remote.list())?.into_iter().filter_map(File::recognise);
        let fetch =
            |file: File| Ok(self.get(&file)?.and_then(Result::ok).map(|bytes| (file, bytes)));
        files.filter(|file| file.kind == FileKind::RosterFile).map(fetch).flatten_ok().collect()
    }

    /// Prepares the remote for use. Fails if another group of devices already uses it, which shows
    /// as device lists that none of `secret_keys` can decrypt.
    pub fn claim(&self, secret_keys: &[SecretKey]) -> Result<()> {
        self.call(|remote| remote.prepare())?;
        let roster_files = self.roster_files()?;
        let opens =
            |(file, sealed): &(File, Vec<u8>)| RosterFile::open(file, sealed, secret_keys).is_ok();
        if roster_files.is_empty() || roster_files.iter().any(opens) {
            return Ok(());
        }
        let cause = format!("Other devices sync through {} already.", self.location);
        let next_step =
            "Run `baton sync join` with an invite from one of them, or choose another place.";
        Err(Error::new(Code::Conflict, cause, next_step).into())
    }
}

fn is_bucket(remote: &str) -> bool {
    remote.trim().split_once("://").is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("s3"))
}

fn folder(call: &Call, remote: &str) -> Result<PathBuf> {
    let (path, home) = (Path::new(remote), &call.shared.environment);
    let path =
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| home.user_home.join(rest));
    let fault = if !path.is_absolute() {
        "is neither a folder's absolute path nor an `s3://` address"
    } else if path.starts_with(home.home.path()) {
        "is in Baton's data folder"
    } else {
        return Ok(path.components().collect());
    };
    let next_step = "Give a folder that the other devices can reach, or s3://BUCKET/PREFIX.";
    Err(Error::invalid(format!("`{remote:.200}` {fault}."), next_step).into())
}

pub fn failed(location: &Location, error: &RemoteError) -> Error {
    let (code, next_step) = match (error, location) {
        (RemoteError::Away, _) => (
            Code::RemoteUnavailable,
            "Plug it in or mount it. If it has been emptied, run `baton sync remote add` on it again.",
        ),
        (RemoteError::Full, _) => (Code::StorageFull, "Free some space there, and sync again."),
        (RemoteError::Denied(_), Location::Bucket { .. }) => (
            Code::RemoteUnavailable,
            "Set the AWS_ variables to credentials that may use it, and run `baton sync remote add` on it.",
        ),
        (RemoteError::Denied(_), _) => {
            (Code::RemoteUnavailable, "Make it writable, and sync again.")
        }
        (RemoteError::Failed(_), _) => {
            (Code::RemoteUnavailable, "Check the remote, and sync again.")
        }
    };
    Error::new(
        code,
        format!("Could not sync with {location}: {error}. Nothing is lost."),
        next_step,
    )
}

pub fn add(call: &Call, input: AddRemote) -> Result<Synced> {
    let _guard = call.syncing().exclusive.lock();
    attach(call, Link::named(call, &input.remote, input.bucket)?)?;
    round::with_all(call)
}

/// Adds a remote to a device that is already paired.
pub fn attach(call: &Call, link: Link) -> Result<()> {
    let state = call.syncing().state()?;
    state.require_member()?;
    link.claim(&[call.keys(&state)?, vec![call.secret_key(&state.device()?.recipient)?]].concat())?;
    link.keep(call)
}

pub fn drop(call: &Call, input: DropRemote) -> Result<SyncStatus> {
    let _guard = call.syncing().exclusive.lock();
    let name = match is_bucket(&input.remote) {
        true => input.remote.trim().trim_end_matches('/').to_owned(),
        false => folder(call, &input.remote)?.display().to_string(),
    };
    if call.syncing().state()?.remotes.iter().all(|remote| remote.to_string() != name) {
        let cause = format!("`{name:.200}` is not a remote of this device.");
        return Err(Error::not_found(cause, "`baton sync status` lists them.").into());
    }
    call.syncing().update(|state| state.remotes.retain(|remote| remote.to_string() != name))?;
    call.syncing().health.lock().remove(&name);
    remote_files::forget_all(call, name)?;
    call.shared.store.signal_change();
    status::status(call, GetSyncStatus {})
}
