//! Finds bearer keys that are valid here but were issued by another store.

use baton_api::daemon::ForeignKey;
use baton_log::{Id, WriterId};
use baton_sync::Standing;

use crate::kernel::agent::KeyId;
use crate::kernel::agent::{self, KeyRevoked};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Record;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};
use crate::subjects::device;

/// The unrevoked bearer keys that were not issued by this device or by any device that was ever
/// paired with it.
pub fn foreign_keys(call: &Call) -> Result<Vec<ForeignKey>> {
    let sql = "SELECT view_keys.subject, agent, writer FROM view_keys JOIN entries USING (entry)
               WHERE NOT EXISTS (SELECT 1 FROM heads WHERE subject = view_keys.subject AND kind = ?) ORDER BY time";
    let mut keys = Vec::new();
    for (key, agent, writer) in
        call.read(|db| db.rows::<(Id, Id, [u8; 32])>(sql, [KeyRevoked::KIND]))?
    {
        if device::standing(call, WriterId(writer))? == Standing::Unknown {
            keys.push(ForeignKey {
                key_id: KeyId(key).show(),
                agent: call.read(|db| agent::name(db, agent))?,
                signer: WriterId(writer).fingerprint(),
            });
        }
    }
    Ok(keys)
}
