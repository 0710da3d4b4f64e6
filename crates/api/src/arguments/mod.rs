//! Turns the JSON arguments that a caller sent into an operation's typed input, with errors that name the faulty
//! argument.

mod conform;
#[cfg(test)]
mod tests;

use heck::ToSnakeCase;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Map, Value};

use self::conform::{Conformer, OPAQUE};
use crate::{Error, Json, Result, Spec, limits, printable, text};

/// Gemini CLI adds this argument to every tool, to order its own calls, and forwards it.
const ADDED_BY_CLIENTS: &str = "wait_for_previous";
/// The most unknown arguments in one call. There is a limit because each is compared with every known name, to suggest
/// a correction.
const MOST_UNKNOWN: usize = 100;
const UNKNOWN_NAMED: usize = 5;

/// A call's checked arguments: aliases are resolved, values have the types that the schema asks for, and no unknown
/// names remain.
#[derive(Debug)]
pub struct Arguments {
    spec: &'static Spec,
    values: Map<String, Value>,
    /// The `state` argument of a session. It can be large, so it is kept as JSON text and never parsed.
    state: Option<Json>,
    notice: Option<String>,
}

/// Checks and converts arguments as [`Arguments`] does, for a tool that has a schema but is not in the operation table.
pub fn conform_to(schema: &Value, mut given: Map<String, Value>) -> Result<Value> {
    given.shift_remove(ADDED_BY_CLIENTS);
    Conformer::default().value(schema, given.into())
}

impl Arguments {
    /// Reads a call's arguments from JSON text.
    pub fn read(spec: &'static Spec, mut given: Json) -> Result<Self> {
        let is_state =
            |spelling: &str| spelling.trim_matches(['_', '-', ' ']).eq_ignore_ascii_case(OPAQUE);
        let state = if is_required(spec, OPAQUE) { given.remove(is_state)? } else { None };
        let compact = |state: Json| Json::compact(state.get().as_bytes(), limits::JSON_DEPTH);
        let state = state.map(compact).transpose()?;
        let mut conformer = Conformer::default();
        let values = conformer.item_counter.parse(given.get().as_bytes())?;
        Ok(Self { state, ..Self::conformed(spec, values, conformer)? })
    }

    /// Reads a call's arguments from JSON that is already parsed.
    pub fn new(spec: &'static Spec, given: Value) -> Result<Self> {
        Self::conformed(spec, given, Conformer::default())
    }

    fn conformed(spec: &'static Spec, given: Value, mut conformer: Conformer) -> Result<Self> {
        let given = match given {
            Value::Object(given) => given,
            Value::Null => Map::new(),
            _ => return Err(Error::invalid("The arguments are not a JSON object.", usage(spec))),
        };
        let (mut values, mut unknown) = (Map::new(), Map::new());
        for (spelling, value) in given.into_iter().filter(|(name, _)| name != ADDED_BY_CLIENTS) {
            let Some((name, schema)) = argument(spec, &spelling) else {
                let is_kept = spec.keeps_unknown_in.is_some() && unknown.len() < MOST_UNKNOWN;
                let misspelt = misspelt(spec, &spelling);
                if !is_kept || misspelt.is_some() {
                    return Err(no_such_argument(spec, &spelling, misspelt));
                }
                unknown.insert(spelling, value);
                continue;
            };
            if let Some(value) = conformer.field(name, schema, is_required(spec, name), value)? {
                insert_once(&mut values, name, &spelling, value)?;
            }
        }
        let notice = keep_unknown(spec, unknown, &mut values)?;
        if !values.values().all(|value| is_within_depth(value, limits::JSON_DEPTH)) {
            return Err(limits::too_deep());
        }
        Ok(Self { spec, values, state: None, notice })
    }

    /// Takes the note, if any, that the reply should give the caller about how its arguments were interpreted.
    pub fn take_notice(&mut self) -> Option<String> {
        self.notice.take()
    }

    /// Removes and returns the `workspace` argument, which selects the project for the call and is not part of the
    /// operation's input.
    pub fn take_workspace(&mut self) -> Result<Option<String>> {
        match self.spec.in_workspace.then(|| self.values.shift_remove("workspace")).flatten() {
            None => Ok(None),
            Some(Value::String(workspace)) => Ok(Some(workspace)),
            Some(_) => Err(Error::invalid(
                "`workspace` is not a string.",
                "Give a project's path or a workspace id.",
            )),
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&String, &mut Value)> {
        self.values.iter_mut()
    }

    pub fn into_input<I: DeserializeOwned>(self) -> Result<I> {
        // Deserialise from text rather than from the `Value`. That avoids a second copy of the tree, keeps a session's
        // state unparsed, and lets numbers of 65 to 128 bits reach flattened fields.
        let mut text = Json::from(Value::Object(self.values));
        if let Some(state) = self.state {
            text = text.with(OPAQUE, &state)?;
        }
        serde_path_to_error::deserialize(&mut Deserializer::from_str(text.get())).map_err(|error| {
            let fault = error.inner().to_string();
            let fault = fault.rsplit_once(" at line ").map_or(&*fault, |(fault, _)| fault);
            let cause = match error.path().to_string().as_str() {
                "." => format!("{}: {fault:.300}.", self.spec.name),
                path => format!("`{path:.100}`: {fault:.300}."),
            };
            Error::invalid(cause, usage(self.spec))
        })
    }
}

/// The name and schema of the argument that `spelling` names, in any case or by an alias.
fn argument(spec: &'static Spec, spelling: &str) -> Option<(&'static str, &'static Value)> {
    let named = |wanted: &str| spec.arguments().find(|(name, _)| *name == wanted);
    named(spelling).or_else(|| {
        let snake = snake_case(spelling);
        let aliased = spec.aliases.iter().find(|(alias, _)| *alias == snake);
        named(aliased.map_or(&snake, |(_, name)| name))
    })
}

fn snake_case(spelling: &str) -> String {
    format!("{spelling:.80}").to_snake_case()
}

/// The argument that `spelling` was probably meant to be: one that differs by a letter or two, or only in its last
/// word.
fn misspelt(spec: &'static Spec, spelling: &str) -> Option<&'static str> {
    let typed = snake_case(spelling);
    spec.arguments().map(|(name, _)| name).find(|name| {
        let slips = if name.len() > 5 { 2 } else { 1 };
        strsim::osa_distance(&typed, name) <= slips
            || name.rsplit_once('_').is_some_and(|(start, _)| start == typed)
    })
}

fn most_alike(spec: &'static Spec, spelling: &str) -> Option<&'static str> {
    text::closest(&snake_case(spelling), spec.arguments().map(|(name, _)| name))
}

fn no_such_argument(spec: &'static Spec, spelling: &str, misspelt: Option<&str>) -> Error {
    let meant = most_alike(spec, spelling).or(misspelt);
    let hint = meant.map_or_else(|| usage(spec), |meant| format!("Did you mean `{meant}`?"));
    Error::invalid(format!("{} has no argument `{spelling:.80}`.", spec.name), hint)
}

/// Adds an argument to `values`. Giving an argument twice, such as under two aliases, is an error only if the values
/// differ.
fn insert_once(
    values: &mut Map<String, Value>,
    name: &str,
    spelling: &str,
    value: Value,
) -> Result<()> {
    match values.insert(name.to_owned(), value) {
        Some(earlier) if earlier != values[name] => {
            let cause = format!("`{name:.80}` is given twice, once as `{spelling:.100}`.");
            Err(Error::invalid(cause, "Keep one."))
        }
        _ => Ok(()),
    }
}

/// Moves unknown arguments into the operation's catch-all argument (see `Spec::keeps_unknown_in`), and returns a note
/// that tells the caller.
fn keep_unknown(
    spec: &'static Spec,
    mut unknown: Map<String, Value>,
    values: &mut Map<String, Value>,
) -> Result<Option<String>> {
    unknown.retain(|_, value| !value.is_null());
    let Some(keeper) = spec.keeps_unknown_in.filter(|_| !unknown.is_empty()) else {
        return Ok(None);
    };
    // If the catch-all argument is not an object, deserialising the input will report that.
    let Value::Object(kept) = values.entry(keeper).or_insert_with(|| Map::new().into()) else {
        return Ok(None);
    };
    let describe = |name: &String| {
        let hint = most_alike(spec, name).map(|meant| format!(" (did you mean `{meant}`?)"));
        format!("`{:.80}`{}", printable(name), hint.unwrap_or_default())
    };
    let named = unknown.keys().take(UNKNOWN_NAMED).map(describe).join(", ");
    let more = if unknown.len() > UNKNOWN_NAMED { " and more" } else { "" };
    for (name, value) in unknown {
        insert_once(kept, &name, &format!("{keeper}.{name}"), value)?;
    }
    Ok(Some(format!("Not known to {}, and kept under `{keeper}`: {named}{more}.", spec.name)))
}

fn is_required(spec: &Spec, name: &str) -> bool {
    let required = spec.tool_schema().get("required").and_then(Value::as_array);
    required.is_some_and(|required| required.iter().any(|candidate| candidate == name))
}

fn usage(spec: &Spec) -> String {
    let (required, optional): (Vec<_>, Vec<_>) =
        spec.arguments().partition(|(name, _)| is_required(spec, name));
    let list = |arguments: &[(&str, &Value)]| arguments.iter().map(|(name, _)| name).join(", ");
    match (required.as_slice(), optional.as_slice()) {
        ([], []) => "It takes no arguments.".to_owned(),
        ([], optional) => format!("It may take: {}.", list(optional)),
        (required, []) => format!("It needs: {}.", list(required)),
        (required, optional) => {
            format!("It needs: {}. It may take: {}.", list(required), list(optional))
        }
    }
}

fn is_within_depth(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => {
            depth > 0 && items.iter().all(|item| is_within_depth(item, depth - 1))
        }
        Value::Object(fields) => {
            depth > 0 && fields.values().all(|field| is_within_depth(field, depth - 1))
        }
        _ => true,
    }
}
