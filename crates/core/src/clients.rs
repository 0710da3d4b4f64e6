//! Connecting coding agents, for the window. `baton setup` does the same from the person's own environment.

use baton_api::clients::{ConnectClients, DisconnectClients, ListClients};
use baton_clients::Machine;

use crate::conversation::Sources;
use crate::{Call, Result, Subject};

pub static SUBJECT: Subject = Subject {
    views: "",
    migrations: &[],
    kinds: &[],
    operations: |router| {
        router.on(|call, _: ListClients| Ok(baton_clients::list(&machine(call)?)));
        router
            .on(|call, input: ConnectClients| Ok(baton_clients::connect(&machine(call)?, &input)?));
        router.on(|call, input: DisconnectClients| {
            Ok(baton_clients::disconnect(&machine(call)?, &input)?)
        });
    },
};

impl Call {
    /// With traces turned off, there is nothing to consent to.
    pub fn consent_warning(&self) -> Result<Option<String>> {
        if !Sources::current(self).is_enabled() {
            return Ok(None);
        }
        Ok(baton_clients::consent_warning(&machine(self)?))
    }
}

pub fn machine(call: &Call) -> Result<Machine> {
    let environment = &call.shared.environment;
    Ok(Machine::of_this_process(environment.user_home.clone(), environment.home.clone())?)
}
