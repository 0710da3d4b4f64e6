//! Creates the standard instruction files that a project lacks, for `baton init --adopt`.

use std::collections::BTreeMap;

use baton_api::Error;
use baton_api::oversight::{AdoptWorkspace, AdoptedFile, Adoption};
use baton_workspace::init::{Host, Options, adopt};

use crate::kernel::workspace::client_facts::init_options;
use crate::kernel::{Call, Result};
use crate::subjects::init;

pub fn adopt(call: &Call, input: AdoptWorkspace) -> Result<Adoption> {
    let folder = call.place.folder.as_deref().ok_or_else(|| {
        let next_step = "Pass `workspace` with the folder's path.";
        Error::invalid("That is not a project's folder on this machine.", next_step)
    })?;
    let released = call.read(init::released)?;
    let options = Options { released, ..init_options(call.now, Host::default()) };
    let plan = adopt::plan(folder, &BTreeMap::new(), &options);
    if !input.check {
        adopt::apply(folder, &plan).map_err(|problem| {
            Error::invalid(format!("{}: {}", problem.file, problem.message), problem.fix)
        })?;
    }
    let create =
        plan.create.into_iter().map(|new| AdoptedFile { path: new.path, sources: new.sources });
    Ok(Adoption { create: create.collect(), checklist: plan.checklist })
}
