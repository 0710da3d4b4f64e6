//! Adds, opens and drops this device's remotes, and converts their errors into API errors.

use std::path::{Path, PathBuf};

use baton_api::sync::{AddRemote, BucketAccess, DropRemote, GetSyncStatus, SyncStatus, Synced};
use baton_api::{Code, Error};
use baton_sync::{
    File, FileKind, Listing, Location, Refusal, Remote, RemoteError, RosterFile, SecretKey,
};
use itertools::Itertools;

use super::bucket_keys::{HOW_TO_GIVE, KeySource};
use super::{remote_files, round, status, whereabouts};
use crate::kernel::{Call, Result};

/// A connection to a remote: a folder or an S3 bucket.
pub struct Link {
    pub location: Location,
    remote: Box<dyn Remote>,
    /// The source of a bucket's keys, held here so that [`Self::keep`] can save it in the keychain.
    keys: Option<KeySource>,
}

impl Link {
    /// Opens a remote from the folder path or `s3://` address that the person typed.
    pub fn named(call: &Call, remote: &str, access: Option<BucketAccess>) -> Result<Self> {
        if !is_bucket(remote) {
            return Self::open(call, Location::Folder(folder(call, remote)?), None);
        }
        let url = remote.trim().trim_end_matches('/').to_owned();
        call.syncing().issued_keys.lock().remove(&url);
        let (location, keys) = KeySource::given(call, url, access.unwrap_or_default())?;
        Self::open(call, location, Some(keys))
    }

    /// Opens one of this device's remotes, wherever it is now. Returns `None` if it is a folder
    /// that cannot be found, as on an unplugged USB stick.
    pub fn kept(call: &Call, location: &Location) -> Result<Option<Self>> {
        let Some(location) = whereabouts::find(call, location)? else { return Ok(None) };
        let is_bucket = matches!(location, Location::Bucket { .. });
        let keys = is_bucket.then(|| KeySource::stored(call, &location)).transpose()?;
        Self::open(call, location, keys).map(Some)
    }

    fn open(call: &Call, location: Location, keys: Option<KeySource>) -> Result<Self> {
        let credentials =
            keys.as_ref().map(|keys| keys.credentials(call, &location)).transpose()?;
        let remote = location.open(credentials).map_err(|error| failed(&location, &error))?;
        Ok(Self { location, remote, keys })
    }

    /// Saves this remote, and the source of any keys, as one that this device syncs with.
    pub fn keep(self, call: &Call) -> Result<()> {
        let name = self.location.to_string();
        if let Some(keys) = &self.keys {
            keys.store(call, &self.location)?;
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
        let Listing { files, unreadable } = self.call(|remote| remote.list())?;
        let files = files.into_iter().filter_map(File::recognise);
        let fetch =
            |file: File| Ok(self.get(&file)?.and_then(Result::ok).map(|bytes| (file, bytes)));
        let files = files.filter(|file| file.kind == FileKind::RosterFile);
        let found = files.map(fetch).flatten_ok().collect::<Result<Vec<_>>>()?;
        match unreadable.first() {
            // The remote is in use, and must not be taken for an empty one.
            Some((_, error)) if found.is_empty() => Err(failed(&self.location, error).into()),
            _ => Ok(found),
        }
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
            "Set the AWS_ variables to keys that may use it, and run `baton sync remote renew` on it. With --profile, \
             keys that expire are renewed for you.",
        ),
        (RemoteError::Profile { .. }, _) => (Code::RemoteUnavailable, HOW_TO_GIVE),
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
