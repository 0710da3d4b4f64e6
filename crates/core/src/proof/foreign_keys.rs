//! Bearer keys that work here although another store issued them.

use baton_api::daemon::ForeignKey;
use baton_log::{Id, WriterId};
use baton_sync::Standing;

use crate::agent::KeyRevoked;
use crate::record::Record;
use crate::sql::Sql;
use crate::{Call, Result, agent, ids, sync};

/// The unrevoked keys that neither this device nor one that was paired with it has signed.
pub fn foreign_keys(call: &Call) -> Result<Vec<ForeignKey>> {
    let sql = "SELECT view_keys.subject, agent, writer FROM view_keys JOIN entries USING (entry)
               WHERE NOT EXISTS (SELECT 1 FROM heads WHERE subject = view_keys.subject AND kind = ?) ORDER BY time";
    let mut keys = Vec::new();
    for (key, agent, writer) in
        call.read(|db| db.rows::<(Id, Id, [u8; 32])>(sql, [KeyRevoked::KIND]))?
    {
        if sync::standing(call, WriterId(writer))? == Standing::Stranger {
            keys.push(ForeignKey {
                key_id: ids::KEY.show(key),
                agent: call.read(|db| agent::name(db, agent))?,
                signer: WriterId(writer).fingerprint(),
            });
        }
    }
    Ok(keys)
}
