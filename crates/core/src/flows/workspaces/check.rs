//! The `workspace_init` operation: INIT's report, with the next step that the files and the checkpoints agree on.

use baton_api::init::{InitReport, InitWorkspace};

use crate::flows::brief;
use crate::kernel::{Call, Result};
use crate::subjects::init::{self, Check, Inspection, context};

pub fn check(call: &Call, input: InitWorkspace) -> Result<InitReport> {
    let budget = context::budget(input.token_budget)?;
    let check = Check { write: !input.check, tools: input.tools, ..Check::reading(call.now) };
    let Inspection { mut report, files } =
        init::inspect(call, init::folder_to_check(call)?, check)?;
    brief::add_checkpoint(call, &mut report);
    report.context = Some(context::write(&report, &files, budget, "raise token_budget"));
    Ok(report)
}
