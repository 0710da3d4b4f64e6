use std::io::Read;

use baton_api::json::Reformatted;
use baton_api::{Error, Json, Result, limits};
use serde_json::Map;

use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Call {
    /// The operation to call; it has the same name as its MCP tool
    #[arg(required_unless_present = "list")]
    operation: Option<String>,
    /// Its arguments as a JSON object; `-` reads them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    input: String,
    /// List the operations instead
    #[arg(long, conflicts_with = "operation")]
    list: bool,
}

impl Call {
    pub fn run(self, console: &Console) -> Outcome {
        let Some(operation) = &self.operation else {
            let help: Map<_, _> = baton_api::operations()
                .map(|spec| (spec.name.to_owned(), spec.help.into()))
                .collect();
            return console.show(&help, |_| String::new());
        };
        let output =
            console.client()?.call_json(baton_api::operation(operation)?.name, &self.input()?)?;
        console.show(&Reformatted(&output), |_| String::new())
    }

    fn input(&self) -> Result<Json> {
        if self.input != "-" {
            return Json::read(self.input.as_bytes());
        }
        let mut json = Vec::new();
        std::io::stdin()
            .take(limits::REQUEST.bytes as u64 + 1)
            .read_to_end(&mut json)
            .map_err(Error::internal)?;
        if json.len() > limits::REQUEST.bytes {
            return Err(limits::REQUEST.exceeded(None));
        }
        Json::read(&json)
    }
}
