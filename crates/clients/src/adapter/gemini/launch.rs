//! Starts Gemini CLI with a brief, as a file that the first prompt names after an `@`. The file goes in Gemini CLI's
//! temporary folder for the project, the only place outside the project that it reads without asking.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use baton_api::{Error, Result};

use crate::format::Syntax;
use crate::launch::{BriefFolder, Handover};

/// The file in each of Gemini CLI's temporary folders that says which project the folder belongs to.
const OWNER_FILE: &str = ".project_root";

pub fn launch(handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
    let temporary = temporary_folder(handover.client_folder, handover.working_folder)?;
    launch_with_file_in(&temporary, handover, command)
}

/// Saves the brief below `temporary`, and names it in the first prompt.
pub fn launch_with_file_in(
    temporary: &Path,
    handover: &Handover,
    command: &mut Command,
) -> Result<BriefFolder> {
    let folder = BriefFolder::create(temporary)?;
    let file = folder.write("brief.md", handover.brief)?;
    command.arg(format!(
        "--prompt-interactive={}",
        handover.prompt(&format!("in @{}", escaped(&file)))
    ));
    Ok(folder)
}

/// Finds Gemini CLI's temporary folder for a project, as it does itself: in its list of projects, and then by each
/// folder's `.project_root` file.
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

    // Gemini CLI has never run in this project. Create a temporary folder, which it will then use as its own.
    let folder = parent.join(format!("project-{:.12}", blake3::hash(project.as_bytes()).to_hex()));
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join(OWNER_FILE), &project))
        .map_err(|error| Error::file("create", &folder, &error))?;
    Ok(folder)
}

/// Escapes a path for Gemini CLI's `@path` syntax, in which a space or a punctuation mark would end the path.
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
