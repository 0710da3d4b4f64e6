//! This device and the devices that it is paired with. `transfer::sync` exchanges entries with them.

pub mod caps;
pub mod carry;
pub mod chains;
pub mod health;
pub mod receipts;
pub mod state;

use baton_log::{Migration, WriterId};
use baton_sync::{Location, Standing};

pub use self::state::Syncing;
use crate::kernel::ids;
use crate::kernel::record::Kind;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Subject};

ids::typed_id!(DeviceId, "dv_", "device", "`baton sync devices` lists them.");

pub static SUBJECT: Subject = Subject {
    views: carry::VIEWS,
    kinds: &[Kind::of::<carry::Carry>()],
    migrations: &[Migration { name: "receipts/1", sql: receipts::TABLE }],
    name_device: |call, writer| {
        let roster = &call.syncing().state()?.roster;
        Ok(roster.device_of(&writer.fingerprint()).map(|id| roster.devices()[&id].name.clone()))
    },
    on_open: |shared| {
        shared.keep(Syncing::new(&shared.environment.home));
        Ok(())
    },
    ..Subject::EMPTY
};

impl Call {
    pub(crate) fn syncing(&self) -> &Syncing {
        self.shared.state()
    }
}

/// The name of the device that has this signing key, or the key's fingerprint if it is unknown.
/// `None` if the key is this device's own.
pub fn device_name(call: &Call, writer: WriterId) -> Result<Option<String>> {
    let (state, fingerprint) = (call.syncing().state()?, writer.fingerprint());
    Ok(match state.roster.device_of(&fingerprint).map(|id| &state.roster.devices()[&id]) {
        Some(device) if state.device.as_ref() == Some(&device.public_key) => None,
        Some(device) => Some(device.name.clone()),
        None => (writer != call.shared.signer().id()).then_some(fingerprint),
    })
}

/// Whether a signing key belongs to a paired device, a removed device or an unknown one. This
/// device's own keys count as paired even if sync is not set up.
pub fn standing(call: &Call, writer: WriterId) -> Result<Standing> {
    if writer == call.shared.signer().id() {
        return Ok(Standing::Member);
    }
    Ok(match call.syncing().state()?.roster.standing(&writer.fingerprint()) {
        Standing::Unknown if was_own(call, writer)? => Standing::Member,
        standing => standing,
    })
}

/// Whether this store signed with this key in the past. The log must also have an entry by the key,
/// so that restoring someone else's backup and then going back leaves their key untrusted.
fn was_own(call: &Call, writer: WriterId) -> Result<bool> {
    let sql = "SELECT 1 FROM entries WHERE writer = ? LIMIT 1";
    Ok(call.shared.own_writers().contains(&writer)
        && call.read(|db| db.value::<i64>(sql, [writer.0]))?.is_some())
}

/// Whether this signing key belongs to another device that is currently paired.
pub fn is_other_device(call: &Call, writer: WriterId) -> Result<bool> {
    let is_member =
        call.syncing().state()?.roster.standing(&writer.fingerprint()) == Standing::Member;
    Ok(is_member && device_name(call, writer)?.is_some())
}

pub fn remote_names(call: &Call) -> Result<Vec<String>> {
    Ok(call.syncing().state()?.remotes.iter().map(Location::to_string).collect())
}
