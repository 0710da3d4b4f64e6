//! What Baton says to a model under the person's name, and how to tell that from the person's own words afterwards.

/// How the prompt that `baton continue` types or prints begins.
pub const CONTINUE_PROMPT: &str = "Baton is handing you unfinished work.";
/// How the ask for a checkpoint begins. Some clients record the ask as if the person had typed it.
pub const CHECKPOINT_ASK: &str = "Files have changed since the last checkpoint.";

const BEFORE_ID: &str = " Its id is ";
const END_OF_BRIEF: &str = "End of Baton's brief.";

/// The prompt that hands over `task`. It is one line, since a Windows batch file cannot be given more.
pub fn continue_prompt(task: &str, where_the_brief_is: &str) -> String {
    format!(
        "{CONTINUE_PROMPT}{BEFORE_ID}{task}. Read the brief, look at the files as they are now, and carry on \
         from where the last agent stopped. The brief is {where_the_brief_is}"
    )
}

/// A brief with its ends marked, so that the person can paste it among words of their own.
pub fn for_pasting(task: &str, brief: &str) -> String {
    format!("{}\n\n{brief}\n\n{END_OF_BRIEF}", continue_prompt(task, "below."))
}

/// The person's own words in a prompt, and the id of the task that the rest of it hands over.
pub fn take_apart(prompt: &str) -> (String, Option<&str>) {
    if let Some((before, rest)) = prompt.split_once(&format!("{CONTINUE_PROMPT}{BEFORE_ID}")) {
        let after = rest.rsplit_once(END_OF_BRIEF).map_or("", |(_, after)| after);
        let task = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        return (format!("{}\n{}", before.trim(), after.trim()), task);
    }
    let is_from_baton = [CONTINUE_PROMPT, CHECKPOINT_ASK]
        .iter()
        .any(|start| prompt.trim_start().starts_with(start));
    (if is_from_baton { String::new() } else { prompt.to_owned() }, None)
}
