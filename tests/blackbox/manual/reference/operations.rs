//! Tools, routes and other operations, from the operation table.

use baton_api::{Access, Capability, Spec, has_no_effect, operations};

use crate::prelude::*;

/// The tool reference, with tools grouped by the capability that each needs.
pub fn tools(core: &[&str]) -> String {
    let mut text = String::new();
    for access in Capability::ALL.map(Access::Agent).into_iter().chain([Access::AnyAgent]) {
        text += &format!("\n## {}\n", who(access));
        for spec in operations().filter(|spec| spec.is_tool() && spec.access == access) {
            let marks = [
                (core.contains(&spec.name), " *Core.*"),
                (spec.writes, " *Writes.*"),
                (spec.is_destructive, " *Destructive.*"),
            ];
            let marks = String::from_iter(marks.iter().filter(|mark| mark.0).map(|mark| mark.1));
            text += &format!("\n### `{}`\n\n{}{marks}\n", spec.name, help(spec));
            text += &arguments(spec);
        }
    }
    text
}

pub fn routes() -> String {
    let mut text =
        "\n## Further routes\n\n| Route | Operation | Notes |\n|---|---|---|\n".to_owned();
    for spec in operations() {
        let (name, page) = (spec.name, if spec.is_tool() { "tools.md" } else { "" });
        let anchor = if spec.is_tool() { name } else { "operations-that-are-not-tools" };
        for route in spec.routes {
            let method = format!("{:?}", route.method).to_uppercase();
            let body = route.body.map(|argument| format!("The body is `{argument}`. "));
            let status = (route.status != 200).then(|| format!("Answers {}. ", route.status));
            let notes = String::from_iter(body.into_iter().chain(status));
            text +=
                &format!("| `{method} {}` | [`{name}`]({page}#{anchor}) | {notes}|\n", route.path);
        }
    }
    text
}

pub fn unlisted() -> String {
    let rows = operations().filter(|spec| !spec.is_tool()).map(|spec| {
        let arguments = Vec::from_iter(effective(spec).map(|(name, _)| argument(spec, name)));
        let idle = without_effect(spec).map(|line| format!(". {line}")).unwrap_or_default();
        let (name, who) = (spec.name, who(spec.access));
        format!("| `{name}` | {who} | {} | {}{idle} |\n", help(spec), arguments.join(", "))
    });
    let head = "| Operation | Needs | What it does | Arguments |\n|---|---|---|---|";
    format!("\n## Operations that are not tools\n\n{head}\n{}", String::from_iter(rows))
}

fn who(access: Access) -> String {
    match access {
        Access::Agent(capability) => format!("{capability:?}"),
        Access::AnyAgent => "Any grant".into(),
        Access::Local => "The socket".into(),
        Access::Person => "The person".into(),
    }
}

fn help(spec: &Spec) -> String {
    match spec.help.split_once("Example: ") {
        Some((help, example)) => format!("{help}Example: `{example}`"),
        None => spec.help.to_owned(),
    }
}

/// Lists an operation's arguments: one item for each that has a description, and one line for all the rest.
fn arguments(spec: &Spec) -> String {
    let (mut plain, mut described) = (Vec::new(), String::new());
    for (name, schema) in effective(spec) {
        let typed = match kind(schema).as_str() {
            "string" => argument(spec, name),
            kind => format!("{} ({kind})", argument(spec, name)),
        };
        match schema["description"].as_str() {
            Some(description) => {
                described += &format!("- {typed}: {}\n", description.replace('\n', " "))
            }
            None => plain.push(typed),
        }
    }
    if !plain.is_empty() {
        described += &format!("- {}\n", plain.join(", "));
    }
    described.extend(without_effect(spec).map(|line| format!("- {line}\n")));
    if described.is_empty() { described } else { format!("\n{described}") }
}

fn effective(spec: &Spec) -> impl Iterator<Item = (&str, &Value)> {
    spec.arguments().filter(|(_, schema)| !has_no_effect(schema))
}

/// Names the arguments that have no effect, and such fields of a list's items, if there are any.
fn without_effect(spec: &Spec) -> Option<String> {
    let mut names = Vec::new();
    for (name, schema) in spec.arguments() {
        names.extend(has_no_effect(schema).then(|| format!("`{name}`")));
        let fields = schema["items"]["properties"].as_object().into_iter().flatten();
        let fields = fields.filter(|(_, schema)| has_no_effect(schema));
        names.extend(fields.map(|(field, _)| format!("`{name}[].{field}`")));
    }
    (!names.is_empty()).then(|| format!("Accepted, with no effect: {}", names.join(", ")))
}

/// Formats an argument's name, in bold if it is required, and then its aliases.
fn argument(spec: &Spec, name: &str) -> String {
    let required = spec.tool_schema().get("required").and_then(Value::as_array);
    let mark = if required.is_some_and(|it| it.contains(&json!(name))) { "**" } else { "" };
    let aliases = spec.aliases.iter().filter(|(_, argument)| *argument == name);
    let aliases = String::from_iter(aliases.map(|(alias, _)| format!(" or `{alias}`")));
    format!("{mark}`{name}`{mark}{aliases}")
}

fn kind(schema: &Value) -> String {
    let each = |keyword: &str, describe: fn(&Value) -> String| {
        schema[keyword].as_array().map(|values| Vec::from_iter(values.iter().map(describe)))
    };
    let choices = each("enum", |value| format!("`{}`", value.as_str().unwrap()));
    match choices.or_else(|| each("anyOf", kind)) {
        Some(choices) => choices.join(" or "),
        None if schema["type"] == "array" => format!("list of {}", kind(&schema["items"])),
        None => schema.text("type").to_owned(),
    }
}
