//! Simulates the demo's first agent, which is cut off in mid-task, by writing its edits and its session file.

use std::fs;
use std::path::Path;

use baton_api::clients::ClientId;
use baton_api::conversation::SessionFolder;
use baton_api::{Error, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

pub const REQUEST: &str = "Limit login attempts to five a minute. Add no new dependencies.";
pub const LAST_WORDS: &str =
    "Attempts are counted. The sixth is still let in, so I'll answer it with 429 next.";
pub const CHECK: &str = "pytest tests/test_login.py";

const SESSION: &str = "de30de30-0000-4000-8000-000000000000";
const EDITED: &str = "from collections import Counter\n\nLIMIT = 5\nattempts = Counter()\n";

/// Writes the agent's edits in `repository` and its session file below `folder`, and returns the session folder.
pub fn play(repository: &Path, folder: &Path) -> Result<SessionFolder> {
    let repository = dunce::canonicalize(repository).map_err(Error::internal)?;
    let file = repository.join("src").join("login.py");
    fs::write(&file, EDITED).map_err(|error| Error::file("write", &file, &error))?;

    let said = |block: Value| json!({ "type": "assistant", "message": { "content": [block] } });
    let call = |id, name, input| {
        said(json!({ "type": "tool_use", "id": id, "name": name, "input": input }))
    };
    let result = |id, output, is_error| {
        let block = json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error });
        json!({ "type": "user", "message": { "content": [block] } })
    };
    let records = [
        json!({ "type": "user", "promptSource": "typed", "message": { "content": REQUEST } }),
        call("1", "Write", json!({ "file_path": file, "content": EDITED })),
        result("1", "Written.", false),
        call("2", "Bash", json!({ "command": CHECK })),
        result("2", "Exit code 1\n1 failed, 2 passed", true),
        said(json!({ "type": "text", "text": LAST_WORDS })),
        json!({ "type": "assistant", "isApiErrorMessage": true, "error": "rate_limit", "message": { "content": [] } }),
    ];
    let lines = records.map(|mut record| {
        (record["cwd"], record["timestamp"]) = (json!(repository), json!(Timestamp::now()));
        format!("{record}\n")
    });

    let sessions = folder.join("claude-sessions");
    let folder = sessions
        .join(repository.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join(format!("{SESSION}.jsonl")), lines.concat()))
        .map_err(|error| Error::file("write in", &folder, &error))?;
    Ok(SessionFolder { client: ClientId::new("claude"), path: sessions })
}
