//! Each client's fixtures, which are in `fixtures/` beside its adapter. The clients crate's README describes them.

use std::path::Path;

use baton_clients::Adapter;

use crate::prelude::*;

fn read(client: &str, name: &str) -> Option<String> {
    let adapters = Path::new(env!("CARGO_MANIFEST_DIR")).join("../clients/src/adapter");
    std::fs::read_to_string(adapters.join(client).join("fixtures").join(name)).ok()
}

/// `text` as it appears between the quotation marks of a JSON string.
fn escaped(text: &str) -> String {
    let quoted = json!(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// How one client talks to its hooks.
pub struct Hooks(Value);

impl Hooks {
    pub fn of(client: &str, folder: &Folder) -> Self {
        let text =
            read(client, "hooks.json").unwrap_or_else(|| panic!("{client} has no hooks.json"));
        let text = text.replace("$FOLDER", &escaped(folder.path.to_str().unwrap()));
        Self(serde_json::from_str(&text).unwrap())
    }

    pub fn payload(&self, moment: &str) -> Value {
        self.0["common"].clone().with(self.0["moments"][moment].clone())
    }

    /// The payload's fields for a call: `run` a command, `edit` a file, or query `baton`.
    pub fn call(&self, kind: &str, text: &str) -> Value {
        let call = self.0["calls"][kind].to_string().replace("$TEXT", &escaped(text));
        serde_json::from_str(&call).unwrap()
    }

    pub fn takes(&self, kind: &str) -> bool {
        self.0["replies"][kind].is_object()
    }

    /// The text of a reply, if the client would take it for this kind of reply.
    pub fn text_of(&self, kind: &str, reply: &Value) -> Option<String> {
        let mut text = None;
        fits(&self.0["replies"][kind], reply, &mut text).then_some(text)?
    }
}

/// Whether `value` has all that `shape` has. What it has in the place of `$TEXT` is put in `text`.
fn fits(shape: &Value, value: &Value, text: &mut Option<String>) -> bool {
    match shape {
        Value::Object(fields) => fields.iter().all(|(name, it)| fits(it, &value[name], text)),
        _ if shape == "$TEXT" => {
            *text = value.as_str().map(str::to_owned);
            true
        }
        _ => shape == value,
    }
}

/// The clients whose session files Baton reads.
pub fn traced_clients() -> Vec<&'static str> {
    Adapter::ids(|adapter| read(adapter.id.as_str(), "cut_off.txt").is_some())
}

/// Leaves the files of the client's cut-off conversation in `repo`. `edit` may change each file's text first.
pub fn leave_cut_off(client: &str, repo: &Folder, edit: impl Fn(&str) -> String) {
    let time = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(5);
    let folder = repo.path.to_str().unwrap();
    let archive = read(client, "cut_off.txt").unwrap().replace("\r\n", "\n");
    let archive = format!("\n{archive}")
        .replace("$DASHED_FOLDER", &folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
        .replace("$TIME", &time.to_string())
        .replace("$MILLISECONDS", &time.as_millisecond().to_string());
    for file in archive.split("\n-- ").skip(1) {
        let (name, text) = file.split_once(" --\n").unwrap();
        let is_json = text.starts_with('{');
        let text = text.replace("$FOLDER", &if is_json { escaped(folder) } else { folder.into() });
        if name.ends_with(".db") {
            let path = repo.sandbox.home().write(name, "");
            rusqlite::Connection::open(path).unwrap().execute_batch(&text).unwrap();
        } else {
            repo.sandbox.home().write(name, if is_json { edit(&text) } else { text });
        }
    }
}
