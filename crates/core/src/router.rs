use std::collections::HashMap;

use baton_api::{Arguments, Error, Operation};
use serde_json::value::{RawValue, to_raw_value};

use crate::{Call, Result};

type Handler = Box<dyn Fn(&Call, Arguments) -> Result<Box<RawValue>> + Send + Sync>;

/// The code behind each row of the operation table.
#[derive(Default)]
pub struct Router(HashMap<&'static str, Handler>);

impl Router {
    pub fn on<O: Operation>(
        &mut self,
        handler: impl Fn(&Call, O) -> Result<O::Output> + Send + Sync + 'static,
    ) {
        let typed = move |call: &Call, arguments: Arguments| {
            Ok(to_raw_value(&handler(call, arguments.into_input()?)?)?)
        };
        self.0.insert(O::NAME, Box::new(typed));
    }

    pub(crate) fn run(&self, call: &Call, arguments: Arguments) -> Result<Box<RawValue>> {
        let name = call.spec.name;
        self.0
            .get(name)
            .ok_or_else(|| Error::internal(format!("Nothing here carries out `{name}`")))?(
            call, arguments,
        )
    }
}
