//! Gemini CLI attaches a file that the prompt names after an `@`. Outside the project, it does so without asking only
//! from the temporary folder that it keeps for that project.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use baton_api::{Error, Result};

use crate::format::Syntax;
use crate::launch::{BriefFolder, Handover};

/// In each temporary folder, this file holds the path of the project.
const OWNER_FILE: &str = ".project_root";

pub fn launch(handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
    let temporary = temporary_folder(handover.client_folder, handover.working_folder)?;
    let folder = BriefFolder::create(&temporary)?;
    let file = folder.write("brief.md", handover.brief)?;
    command.arg(format!(
        "--prompt-interactive={}",
        handover.prompt(&format!("in @{}", escaped(&file)))
    ));
    Ok(folder)
}

/// Looks where Gemini CLI does: in its list of projects, and then for a folder that names the project.
fn temporary_folder(client_folder: &Path, project: &Path) -> Result<PathBuf> {
    let project = project.to_string_lossy();
    let project = if cfg!(windows) { project.to_lowercase() } else { project.into_owned() };
    let parent = client_folder.join("tmp");

    let listed = Syntax::Strict.peek(&client_folder.join("projects.json"));
    if let Some(name) = listed["projects"][&project].as_str() {
        return Ok(parent.join(name));
    }
    let names_project = |folder: &PathBuf| {
        fs::read_to_string(folder.join(OWNER_FILE)).is_ok_and(|owner| owner.trim() == project)
    };
    let folders = fs::read_dir(&parent).into_iter().flatten().flatten();
    if let Some(folder) = folders.map(|entry| entry.path()).find(names_project) {
        return Ok(folder);
    }

    // Gemini CLI has never run here, and will adopt this folder.
    let folder = parent.join(format!("project-{:.12}", blake3::hash(project.as_bytes()).to_hex()));
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join(OWNER_FILE), &project))
        .map_err(|error| Error::file("create", &folder, &error))?;
    Ok(folder)
}

/// A space or a punctuation mark would otherwise end the path.
fn escaped(path: &Path) -> String {
    if cfg!(windows) {
        return format!("\"{}\"", path.display());
    }
    let mut escaped = String::new();
    for c in path.to_string_lossy().chars() {
        if c.is_ascii() && !c.is_ascii_alphanumeric() && !"/._-".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
