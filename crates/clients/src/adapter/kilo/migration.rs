//! Keeps set-up from widening Kilo's permissions.
//!
//! If Kilo finds settings on its first run, it takes the person for a user of an old version, and allows every shell
//! command without asking, as that version did. Baton's entries alone would cause that. So where the person has no
//! settings of their own, set-up also writes the marker file by which Kilo knows that it has nothing to migrate.

use serde_json::{Map, Value};

use super::KILO;
use crate::Machine;
use crate::commands::{Commands, Server};
use crate::format::{ConfigFile, Format, History, NAME, Syntax};

/// Kilo's own marker is empty, so the text tells the two apart.
const TEXT: &str =
    "Written by `baton setup`, so that Kilo goes on asking before it runs a command.\n";

/// The marker, unless Kilo has written it or the person has settings of their own. Once they have, undoing set-up must
/// leave the marker in place.
pub fn marker(machine: &Machine) -> Option<ConfigFile> {
    let path = KILO.folder(machine).join(".bash-permission-migrated");
    let is_kilos = path.metadata().is_ok_and(|file| file.len() == 0);
    let mut settings =
        KILO.own_config_files(machine).into_iter().map(|it| Syntax::Relaxed.peek(&it));
    (!is_kilos && settings.all(|it| holds_only_batons(&it))).then(|| ConfigFile::new(path, Marker))
}

fn holds_only_batons(settings: &Value) -> bool {
    let is_batons = |entries: &Map<_, _>| entries.keys().all(|key: &String| key.starts_with(NAME));
    let mut sections = settings.as_object().into_iter().flatten();
    sections.all(|(name, section)| name == "$schema" || section.as_object().is_some_and(is_batons))
}

struct Marker;

impl Format for Marker {
    fn add(&self, _: &str, _: &Commands) -> Result<String, String> {
        Ok(TEXT.to_owned())
    }

    fn remove(&self, _: &str, _: Option<History>, _: &Commands) -> Result<String, String> {
        Ok(String::new())
    }

    fn server(&self, _: &str) -> Result<Option<Server>, String> {
        Ok(None)
    }

    fn has_hooks(&self, _: &str, _: &Commands) -> bool {
        false
    }

    fn lacks_permission(&self, _: &str) -> bool {
        false
    }
}
