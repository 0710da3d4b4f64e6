//! Connecting coding agents, for the window. `baton setup` does the same from the person's own environment.

use baton_api::clients::{ClientId, ConnectClients, DisconnectClients, ListClients};
use baton_api::daemon::CONSENT_WARNING;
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
    /// Tells someone who has upgraded that their clients' session files wait for their consent.
    pub fn consent_warning(&self) -> Result<Option<String>> {
        if !Sources::current(self).is_enabled() {
            return Ok(None);
        }
        let awaiting = baton_clients::awaiting_consent(&machine(self)?);
        let clients = Vec::from_iter(awaiting.iter().map(ClientId::as_str)).join(" ");
        Ok((!awaiting.is_empty()).then(|| {
            format!(
                "{CONSENT_WARNING}, so an agent that is cut off leaves little behind. \
                 Run `baton setup {clients}`, which says what would be read."
            )
        }))
    }
}

pub fn machine(call: &Call) -> Result<Machine> {
    let environment = &call.shared.environment;
    Ok(Machine::of_this_process(environment.user_home.clone(), environment.home.clone())?)
}
