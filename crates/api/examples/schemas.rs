//! Prints the operation table as two JSON Schemas, `Inputs` and `Outputs`, each with a property per operation.
//! The window's types are generated from them.

use baton_api::{Error, Spec, operations};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

fn main() {
    // Inputs and outputs need separate schemas, because a field with a default is optional in an input but always
    // present in an output.
    let inputs = SchemaSettings::draft07().for_deserialize().into_generator();
    let mut outputs = SchemaSettings::draft07().for_serialize().into_generator();
    outputs.subschema_for::<Error>();
    println!("{}", json!({ "Inputs": table(inputs, input), "Outputs": table(outputs, output) }));
}

fn input(spec: &Spec, generator: &mut SchemaGenerator) -> Value {
    let mut parts = vec![(spec.input)(generator).to_value()];
    if spec.in_workspace {
        parts
            .push(json!({ "type": "object", "properties": { "workspace": { "type": "string" } } }));
    }
    json!({ "description": spec.help, "allOf": parts })
}

fn output(spec: &Spec, generator: &mut SchemaGenerator) -> Value {
    (spec.output)(generator).to_value()
}

fn table(mut generator: SchemaGenerator, row: fn(&Spec, &mut SchemaGenerator) -> Value) -> Value {
    let rows: Map<_, _> =
        operations().map(|spec| (spec.name.to_owned(), row(spec, &mut generator))).collect();
    json!({
        "type": "object",
        "required": rows.keys().collect::<Vec<_>>(),
        "properties": rows,
        "definitions": generator.take_definitions(true),
    })
}
