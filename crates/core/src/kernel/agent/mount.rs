//! Translates between a project's path in a container and its path on this machine.

use std::path::{Path, PathBuf};

use baton_api::event::PublishContextEvent;
use baton_api::work::Resume;
use baton_api::{Access, Arguments, Capability, Error, Operation, Spec};
use serde_json::Value;
use serde_json::value::RawValue;

/// The arguments that name files or folders. A proposed action is not among them: replacing paths in a shell command
/// would break its quoting, so the checker reads an action in the container's terms.
const PATH_ARGUMENTS: [&str; 6] =
    ["workspace", "path", "file", "resource", "files_touched", "completed_work"];
const FILE_EVIDENCE: &str = "file:";

#[derive(Debug, Clone)]
pub struct Mount {
    pub host: PathBuf,
    pub inside: PathBuf,
}

impl Mount {
    /// Where a path of the container is on this machine, if it is in the project.
    pub fn on_host(&self, path: &Path) -> Option<PathBuf> {
        Some(self.host.join(path.strip_prefix(&self.inside).ok()?).components().collect())
    }

    /// What the container calls a folder in the project. A folder above the project is taken to be as far above it in
    /// the container.
    pub fn in_container(&self, folder: &Path) -> PathBuf {
        if let Ok(rest) = folder.strip_prefix(&self.host) {
            return self.inside.join(rest).components().collect();
        }
        let levels = self.host.ancestors().position(|above| above == folder);
        let above = levels.and_then(|levels| self.inside.ancestors().take(levels + 1).last());
        above.unwrap_or(folder).to_owned()
    }

    /// Whether a path on this machine leads into the project, once links and `..` are resolved.
    pub fn holds(&self, path: &Path) -> bool {
        dunce::canonicalize(path).is_ok_and(|real| real.starts_with(&self.host))
    }

    /// The folder on this machine for a working directory in the container. Outside the project, that is its root.
    pub fn working_folder(&self, folder: Option<&Path>) -> PathBuf {
        let found = folder.and_then(|folder| self.on_host(folder));
        found.filter(|folder| self.holds(folder)).unwrap_or_else(|| self.host.clone())
    }

    pub fn translate_arguments(&self, arguments: &mut Arguments) {
        for (name, value) in arguments.iter_mut() {
            match value {
                // The container's process ids and session files mean something else here.
                Value::Object(hook) if name == "hook" => {
                    hook.retain(|field, _| field != "process" && field != "session_file");
                }
                _ if PATH_ARGUMENTS.contains(&name.as_str()) => self.translate_paths(value),
                _ => {}
            }
        }
    }

    fn translate_paths(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                let prefix = if text.starts_with(FILE_EVIDENCE) { FILE_EVIDENCE } else { "" };
                if let Some(path) = self.on_host(Path::new(&text[prefix.len()..])) {
                    *text = format!("{prefix}{}", path.display());
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.translate_paths(item)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.translate_paths(it)),
            _ => {}
        }
    }

    /// Puts the container's paths in what Baton itself has worded. Stored data, such as an artefact or a signed
    /// envelope, comes back as it is.
    pub fn translate_reply(
        &self,
        spec: &Spec,
        reply: baton_api::Result<Box<RawValue>>,
    ) -> baton_api::Result<Box<RawValue>> {
        use Capability::{Approvals, Constraints, Leases, Workspaces};
        let is_worded = [Resume::NAME, PublishContextEvent::NAME].contains(&spec.name)
            || matches!(spec.access, Access::Agent(Approvals | Constraints | Leases | Workspaces));
        let [host, inside] = [&self.host, &self.inside].map(|path| path.to_string_lossy());
        match reply {
            Ok(json) if is_worded => {
                let text = replace_folder(json.get(), &escaped(&host), &escaped(&inside));
                RawValue::from_string(text).map_err(Error::internal)
            }
            Ok(json) => Ok(json),
            Err(error) => {
                Err(Error { cause: replace_folder(&error.cause, &host, &inside), ..error })
            }
        }
    }
}

/// The text as it is written inside a JSON string.
fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Replaces a folder's path in `text`, except where it is only the start of another name, as in `shop-old`.
fn replace_folder(text: &str, from: &str, to: &str) -> String {
    let mut pieces = text.split(from);
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let continues =
            piece.starts_with(|next: char| next.is_alphanumeric() || "-_".contains(next));
        replaced.extend([if continues { from } else { to }, piece]);
    }
    replaced
}
