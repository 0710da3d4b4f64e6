//! Applies changes to the lists of hooks in a client's JSON configuration.

use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::tree;
use crate::format::EditError;
use crate::format::hooks::{KEY, Place, Step};

pub fn lists(root: &CstObject) -> Value {
    tree::value(root, KEY).unwrap_or_default()
}

/// Applies `steps`. A list that they leave empty is removed, unless it is also in `former_root`, the file before set-up.
pub fn apply(steps: Vec<Step>, root: &CstObject, former_root: &Value) -> Result<(), EditError> {
    if steps.is_empty() {
        return Ok(());
    }
    let lists = tree::object_or_new(root, KEY)?;
    for step in steps {
        match step {
            Step::Append(event, entry) => {
                tree::array_or_new(&lists, &event)?.append(tree::input(&entry));
            }
            Step::Rewrite(place, line) => {
                find(&lists, &place).inspect(|(hook, _)| rewrite(hook, line));
            }
            Step::Remove(place) => {
                let Some((hook, group)) = find(&lists, &place) else { continue };
                hook.remove();
                if let Some(group) = group.filter(|it| tree::value(it, KEY) == Some(json!([]))) {
                    group.remove();
                }
                tree::prune(&lists, &place.event, &former_root[KEY]);
            }
        }
    }
    tree::prune(root, KEY, former_root);
    Ok(())
}

/// The hook at `place`, and its group if it is in one.
fn find(lists: &CstObject, place: &Place) -> Option<(CstObject, Option<CstObject>)> {
    let nth = |list: CstArray, index: usize| list.elements().get(index)?.as_object();
    let entry = nth(tree::array(lists, &place.event)?, place.entry)?;
    match place.member {
        Some(member) => Some((nth(tree::array(&entry, KEY)?, member)?, Some(entry))),
        None => Some((entry, None)),
    }
}

fn rewrite(hook: &CstObject, line: String) {
    match tree::array(hook, "args").and_then(|_| shlex::split(&line)).as_deref() {
        Some([program, arguments @ ..]) => {
            tree::set(hook, "command", &json!(program));
            tree::set(hook, "args", &json!(arguments));
        }
        _ => tree::set(hook, "command", &json!(line)),
    }
}
