use std::collections::HashMap;
use std::sync::Arc;

use baton_api::{Arguments, Error, Operation};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{Call, Result};

/// An operation whose input has been read.
type Prepared = Box<dyn FnOnce(&Call) -> Result<Box<RawValue>>>;
type Handler = Box<dyn Fn(Arguments) -> Result<Prepared> + Send + Sync>;

/// The code behind each row of the operation table.
#[derive(Default)]
pub struct Router(HashMap<&'static str, Handler>);

impl Router {
    pub fn on<O: Operation + 'static>(
        &mut self,
        handler: impl Fn(&Call, O) -> Result<O::Output> + Send + Sync + 'static,
    ) {
        let handler = Arc::new(handler);
        let typed = move |mut arguments: Arguments| -> Result<Prepared> {
            let notice = arguments.take_notice();
            let (handler, input) = (handler.clone(), arguments.into_input()?);
            Ok(Box::new(move |call| reply(&handler(call, input)?, notice)))
        };
        self.0.insert(O::NAME, Box::new(typed));
    }

    pub(crate) fn prepare(&self, name: &str, arguments: Arguments) -> Result<Prepared> {
        let missing = || Error::internal(format!("Nothing here carries out `{name}`"));
        self.0.get(name).ok_or_else(missing)?(arguments)
    }
}

/// The output, with a notice about the arguments added to its own `notices`.
fn reply(output: &impl Serialize, notice: Option<String>) -> Result<Box<RawValue>> {
    let Some(notice) = notice else { return Ok(to_raw_value(output)?) };
    let mut output = serde_json::to_value(output)?;
    let mut notices = output["notices"].as_array().cloned().unwrap_or_default();
    notices.push(notice.into());
    output["notices"] = notices.into();
    Ok(to_raw_value(&output)?)
}
