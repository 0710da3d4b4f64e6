//! Sync between paired devices, through folders and buckets.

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
    sync_init(InitSync) -> Paired, Person, writes();
    /// Make a code with which another device joins.
    sync_invite(MakeInvite) -> Invitation, Person, writes();
    /// Join the devices that use a remote, keeping all that is here.
    sync_join(JoinSync) -> Paired, Person, writes();
    /// Remove a device, and start a key that it never gets.
    sync_remove(RemoveDevice) -> DeviceRemoved, Person, writes();
    /// Sync through one more remote, or give a bucket new credentials.
    sync_add_remote(AddRemote) -> Synced, Person, writes();
    /// Stop using a remote. Its files stay.
    sync_drop_remote(DropRemote) -> SyncStatus, Person, writes();
    /// Choose what leaves this device, and when.
    sync_configure(ConfigureSync) -> SyncStatus, Person, writes();
    /// Forget the pairing on this device. Its data stays.
    sync_leave(LeaveSync) -> SyncStatus, Person, writes();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunSync {
    /// Read every pack again, to find and mend those that have decayed.
    #[serde(default)]
    pub check: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetSyncStatus {}

/// How to reach a bucket. The credentials go to the keychain.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct BucketAccess {
    /// For any store but Amazon's.
    pub endpoint: Option<String>,
    pub region: Option<String>,
    pub access_key_id: Option<String>,
    pub secret_access_key: Option<String>,
    pub session_token: Option<String>,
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
    /// An invite, or the recovery code.
    pub invite: String,
    /// What the other devices call this one. Default: its host name.
    pub name: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MakeInvite {
    /// Default 7 days.
    pub ttl_seconds: Option<u64>,
    /// Make a new recovery code instead, which retires the old one.
    #[serde(default)]
    pub recovery: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RemoveDevice {
    /// Its id or its name.
    pub device: String,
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
    /// A project that is no longer to be kept local.
    pub share: Option<String>,
    /// Larger artefacts are neither sent nor fetched.
    pub artefact_cap_bytes: Option<u64>,
    /// Whether to sync without being asked.
    pub background: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct LeaveSync {}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Paired {
    pub device_id: String,
    /// For the next device. Only `sync_init` gives one.
    pub invite: Option<String>,
    /// Shown once, by the first `sync_init`.
    pub recovery_code: Option<String>,
    pub remotes: Vec<Exchange>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    pub invite: String,
    /// Absent for a recovery code.
    pub expires_at: Option<Timestamp>,
    /// The code works at a remote once this device has synced with it.
    pub remotes: Vec<Exchange>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Synced {
    pub remotes: Vec<Exchange>,
    /// Whether this device has been removed, so that it receives nothing new.
    pub removed: bool,
    /// The artefacts whose bytes are damaged here. They were not sent, and no remote had a copy to mend them with.
    #[serde(default)]
    pub damaged_artefacts: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DeviceRemoved {
    /// A new one, shown once, if the old one was made on the removed device.
    pub recovery_code: Option<String>,
    pub remotes: Vec<Exchange>,
}

/// What passed between this device and one remote.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    pub remote: String,
    pub entries_received: u64,
    pub entries_sent: u64,
    pub artefacts_received: u64,
    pub artefacts_sent: u64,
    /// Entries of removed devices, which went to the review queue.
    pub entries_held: u64,
    pub unread: Vec<Unread>,
    /// Why it stopped short. What had passed until then stays.
    pub error: Option<Error>,
}

/// A file on a remote that has not been taken in.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Unread {
    pub file: String,
    pub reason: String,
    /// False for one that only waits for another.
    pub refused: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SyncStatus {
    pub paired: bool,
    /// Whether this device has been removed.
    pub removed: bool,
    pub remotes: Vec<RemoteStatus>,
    pub devices: Vec<Device>,
    pub kept_local: Vec<LocalProject>,
    pub artefact_cap_bytes: u64,
    pub background: bool,
    /// Present while files are passing.
    pub progress: Option<Progress>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RemoteStatus {
    pub remote: String,
    pub synced_at: Option<Timestamp>,
    /// Entries that it lacked when it was last seen, and those written since.
    pub entries_waiting: u64,
    pub unread: Vec<Unread>,
    /// Why the last attempt failed.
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
    /// The time of its newest entry here.
    pub heard_at: Timestamp,
    /// Its entries that wait in the review queue.
    pub entries_held: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LocalProject {
    pub workspace_id: String,
    pub name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// Such as `Receiving from /media/stick`.
    pub doing: String,
    pub done: u64,
    pub total: u64,
}
