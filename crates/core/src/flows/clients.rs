//! Connecting coding agents, from Baton's desktop window. `baton setup` does the same from the person's own
//! environment.

use baton_api::clients::{ConnectClients, DisconnectClients, ListClients};

use crate::kernel::{Call, Result, Subject};
use crate::subjects::conversation::Sources;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(|call, _: ListClients| Ok(baton_clients::list(&call.machine()?)));
        router.on(|call, input: ConnectClients| {
            Ok(baton_clients::connect(&call.machine()?, &input)?)
        });
        router.on(|call, input: DisconnectClients| {
            Ok(baton_clients::disconnect(&call.machine()?, &input)?)
        });
    },
    ..Subject::EMPTY
};

impl Call {
    /// With traces turned off, there is nothing to consent to.
    pub fn consent_warning(&self) -> Result<Option<String>> {
        if !Sources::current(self).is_enabled() {
            return Ok(None);
        }
        Ok(baton_clients::consent_warning(&self.machine()?))
    }
}
