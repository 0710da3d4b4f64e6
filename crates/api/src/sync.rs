//! Sync between paired devices, through folders and buckets.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Local, Person};
use crate::Error;

operations! {
    /// Exchange what is new with every remote that can be reached.
    sync(RunSync) -> Synced, Local, writes();
    /// Describe the remotes and devices, and what is waiting.
    sync_status(GetSyncStatus) -> SyncStatus, Local;
    /// Start syncing through a remote, as the first device.
    sync_init(InitSync) -> Paired, Person, writes(), commands(&["sync init"]);
    /// Create an invite code with which another device can join.
    sync_invite(MakeInvite) -> Invitation, Person, writes(), commands(&["sync invite"]);
    /// Join the devices that sync through a remote. This device's own data is kept.
    sync_join(JoinSync) -> Paired, Person, writes(), commands(&["sync join"]);
    /// Remove a paired device, and switch to a new encryption key that it never receives.
    sync_remove(RemoveDevice) -> DeviceRemoved, Person, writes(), commands(&["sync remove"]);
    /// Give a paired device another name. The others learn it at their next sync.
    sync_rename(RenameDevice) -> SyncStatus, Person, writes(), commands(&["sync rename"]);
    /// Sync through one more remote, or give a bucket new credentials.
    sync_add_remote(AddRemote) -> Synced, Person, writes(), commands(&["sync remote"]);
    /// Stop using a remote. Its files stay.
    sync_drop_remote(DropRemote) -> SyncStatus, Person, writes(), commands(&["sync remote"]);
    /// Change which data this device syncs, and whether it syncs in the background.
    sync_configure(ConfigureSync) -> SyncStatus, Person, writes(),
        commands(&["sync auto", "sync cap", "sync keep-local"]);
    /// Forget the pairing on this device. Its data stays.
    sync_leave(LeaveSync) -> SyncStatus, Person, writes(), commands(&["sync leave"]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunSync {
    /// Download and check every file of entries on the remotes again, and replace any that are damaged.
    #[serde(default)]
    pub check: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetSyncStatus {}

/// The settings for connecting to an S3 bucket. The credentials are stored in the keychain.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct BucketAccess {
    /// The URL of the S3 service. Not needed for Amazon's.
    pub endpoint: Option<String>,
    pub region: Option<String>,
    pub access_key_id: Option<String>,
    pub secret_access_key: Option<String>,
    pub session_token: Option<String>,
    /// Where to get keys whenever they are needed, if none are given.
    pub profile: Option<AwsProfile>,
}

/// A profile in AWS's configuration files, with keys or a `credential_process`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AwsProfile {
    pub name: String,
    /// The absolute path of AWS's `config` file.
    pub config_file: String,
    /// The absolute path of AWS's `credentials` file.
    pub credentials_file: String,
    /// The `PATH` in which to look for the `credential_process`. Default: the daemon's.
    pub search_path: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct InitSync {
    /// A folder's absolute path, or `s3://BUCKET/PREFIX`.
    pub remote: String,
    pub bucket: Option<BucketAccess>,
    /// What the other devices call this one. Default: its host name.
    pub name: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct JoinSync {
    /// A folder's absolute path, or `s3://BUCKET/PREFIX`.
    pub remote: String,
    pub bucket: Option<BucketAccess>,
    /// An invite code from a paired device, or the recovery code.
    pub invite: String,
    /// What the other devices call this one. Default: its host name.
    pub name: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MakeInvite {
    /// How long the invite is valid. Default 7 days.
    pub ttl_seconds: Option<u64>,
    /// Create a new recovery code instead of an invite. The old recovery code stops working.
    #[serde(default)]
    pub recovery: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RemoveDevice {
    /// The id or name of the device to remove.
    pub device: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RenameDevice {
    /// The id or present name of the device. Default: this device.
    pub device: Option<String>,
    pub name: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AddRemote {
    /// A folder's absolute path, or `s3://BUCKET/PREFIX`.
    pub remote: String,
    pub bucket: Option<BucketAccess>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DropRemote {
    pub remote: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ConfigureSync {
    /// A project, by path or id, whose contents are not to leave this device.
    pub keep_local: Option<String>,
    /// A project, by path or id, that was kept on this device only and may now be synced.
    pub share: Option<String>,
    /// The size limit for syncing artefacts. Larger ones are neither uploaded nor downloaded.
    pub artefact_cap_bytes: Option<u64>,
    /// Whether to sync automatically in the background.
    pub background: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct LeaveSync {}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Paired {
    pub device_id: String,
    /// An invite code for the next device to join with. Only `sync_init` returns one.
    pub invite: Option<String>,
    /// A reusable code for joining if all devices are lost. It is shown only once, by the first `sync_init`.
    pub recovery_code: Option<String>,
    pub remotes: Vec<Exchange>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    pub invite: String,
    /// When the invite expires. Absent for a recovery code, which does not.
    pub expires_at: Option<Timestamp>,
    /// The result of syncing with each remote. The code works at a remote only after that sync has succeeded.
    pub remotes: Vec<Exchange>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Synced {
    pub remotes: Vec<Exchange>,
    /// Whether this device has been removed, so that it receives nothing new.
    pub removed: bool,
    /// The ids of artefacts whose local copy is damaged. They were not uploaded, and no remote had a copy to repair
    /// them from.
    #[serde(default)]
    pub damaged_artefacts: Vec<String>,
    #[serde(default)]
    pub over_cap: Vec<OverCap>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DeviceRemoved {
    /// A new recovery code, shown only once. It is created if the old code was created on the removed device.
    pub recovery_code: Option<String>,
    pub remotes: Vec<Exchange>,
}

/// The result of syncing with one remote.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    pub remote: String,
    /// Where the remote was found, if it is a stick that is mounted somewhere other than `remote`.
    pub found_at: Option<String>,
    /// Whether the remote is a folder that is not plugged in. That is no `error` if another remote was reached.
    #[serde(default)]
    pub away: bool,
    /// What came, by the device that wrote it.
    #[serde(default)]
    pub received: Vec<Received>,
    pub entries_received: u64,
    pub entries_sent: u64,
    pub artefacts_received: u64,
    pub artefacts_sent: u64,
    /// The files that make up carried snapshots: contents, lists of changes and bundles of commits.
    #[serde(default)]
    pub snapshot_files_received: u64,
    #[serde(default)]
    pub snapshot_files_sent: u64,
    /// The number of entries from removed devices that were held for the person's review.
    pub entries_held: u64,
    pub unread: Vec<Unread>,
    /// Why the sync stopped early. Whatever was transferred before the error is kept.
    pub error: Option<Error>,
}

impl Exchange {
    pub fn is_complete(&self) -> bool {
        !self.away && self.error.is_none()
    }
}

/// What one sync brought of one device's writing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Received {
    pub device: String,
    pub records: Tally,
    /// How many of the checkpoints are in each project, by its name.
    pub checkpoints_by_project: BTreeMap<String, u64>,
    /// The number of conflicts that these records have opened for review.
    pub conflicts: u64,
}

/// A count of records, by what they are to the person.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub checkpoints: u64,
    pub facts: u64,
    pub rules: u64,
    pub erasures: u64,
    pub artefacts: u64,
    pub handoffs: u64,
    pub other: u64,
}

/// An artefact whose bytes a size cap keeps from this device, or from another.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct OverCap {
    pub artefact_id: String,
    pub size_bytes: u64,
    /// Whether this device has the bytes.
    pub is_here: bool,
    /// The names of the devices whose cap is too low.
    pub capped_by: Vec<String>,
}

/// A file on a remote that this device could not read into its store.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Unread {
    pub file: String,
    pub reason: String,
    /// True if the file was rejected; false if it only has to wait for another file to arrive.
    pub refused: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SyncStatus {
    pub paired: bool,
    /// The name that this device takes when it is paired, unless it is given another.
    #[serde(default)]
    pub host_name: String,
    /// Whether this device has been removed.
    pub removed: bool,
    pub remotes: Vec<RemoteStatus>,
    pub devices: Vec<Device>,
    /// The names of the devices that are not known to have every erasure.
    #[serde(default)]
    pub awaiting_erasures: Vec<String>,
    #[serde(default)]
    pub over_cap: Vec<OverCap>,
    pub kept_local: Vec<LocalProject>,
    pub artefact_cap_bytes: u64,
    pub background: bool,
    /// The progress of the current transfer, if there is one.
    pub progress: Option<Progress>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RemoteStatus {
    pub remote: String,
    /// Where the remote was last found, if it is a stick that is mounted somewhere other than `remote`.
    pub found_at: Option<String>,
    /// Whether the remote is a folder that was not plugged in at the last attempt.
    #[serde(default)]
    pub away: bool,
    pub synced_at: Option<Timestamp>,
    /// The number of entries to upload: those that the remote lacked at the last sync, and those written since.
    pub entries_waiting: u64,
    pub unread: Vec<Unread>,
    /// Why the last sync with this remote failed.
    pub error: Option<Error>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Device {
    pub device_id: String,
    pub name: String,
    pub is_this: bool,
    pub removed: bool,
    pub joined_at: Timestamp,
    /// The time of the newest entry that this store has from the device.
    pub heard_at: Timestamp,
    /// When the device last synced. Another device that has nothing new says so only once a day. Absent if it has not
    /// said, which release 0.1 never does.
    pub synced_at: Option<Timestamp>,
    /// What this device shares and the other is not known to have. Absent if that device has not said what it has.
    pub lacks: Option<Tally>,
    /// The number of the device's entries that are held for the person's review.
    pub entries_held: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LocalProject {
    pub workspace_id: String,
    pub name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// A description of the current step, such as `Receiving from /media/stick`.
    pub doing: String,
    pub done: u64,
    pub total: u64,
}
