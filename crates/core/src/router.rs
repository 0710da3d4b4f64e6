use std::collections::HashMap;
use std::sync::Arc;

use baton_api::{Arguments, Error, Operation};
use serde_json::value::{RawValue, to_raw_value};

use crate::{Call, Result};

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
        let typed = move |arguments: Arguments| -> Result<Prepared> {
            let (handler, input) = (handler.clone(), arguments.into_input()?);
            Ok(Box::new(move |call| Ok(to_raw_value(&handler(call, input)?)?)))
        };
        self.0.insert(O::NAME, Box::new(typed));
    }

    pub(crate) fn prepare(&self, name: &str, arguments: Arguments) -> Result<Prepared> {
        let missing = || Error::internal(format!("Nothing here carries out `{name}`"));
        self.0.get(name).ok_or_else(missing)?(arguments)
    }
}
