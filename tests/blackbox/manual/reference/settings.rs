//! `config.toml`, from the schema of the type that it is read into.

use schemars::generate::SchemaSettings;

use crate::prelude::*;

pub fn table() -> String {
    let generator =
        SchemaSettings::draft07().with(|it| it.inline_subschemas = true).into_generator();
    let schema = generator.into_root_schema_for::<baton_server::Config>().to_value();
    format!("\n| Setting | Default | Meaning |\n|---|---|---|\n{}", rows(&schema, ""))
}

fn rows(table: &Value, prefix: &str) -> String {
    let row = |(key, setting): (&String, &Value)| match setting.get("properties") {
        Some(_) => rows(setting, &format!("{prefix}{key}.")),
        None => {
            format!(
                "| `{prefix}{key}` | `{}` | {} |\n",
                setting["default"],
                setting.text("description")
            )
        }
    };
    table["properties"].as_object().unwrap().iter().map(row).collect()
}
