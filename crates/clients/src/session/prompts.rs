//! The prompts that Baton sends to a model as if from the person, and how to separate them from the person's own words
//! in a session file.

/// How the prompt that `baton continue` types or prints begins.
pub const CONTINUE_PROMPT: &str = "Baton is handing you unfinished work.";
/// How Baton's request for a checkpoint begins. Some clients record that request as if the person had typed it.
pub const CHECKPOINT_ASK: &str = "Files have changed since the last checkpoint.";

const BEFORE_ID: &str = " Its id is ";
const END_OF_BRIEF: &str = "End of Baton's brief.";

/// The first prompt for an agent that takes over `task`. It is a single line, because an argument to a Windows batch
/// file cannot contain line breaks.
pub fn continue_prompt(task: &str, where_the_brief_is: &str) -> String {
    format!(
        "{CONTINUE_PROMPT}{BEFORE_ID}{task}. Read the brief, look at the files as they are now, and carry on \
         from where the last agent stopped. The brief is {where_the_brief_is}"
    )
}

/// Wraps a brief in opening and closing lines, so that Baton can later separate it from what the person types around
/// it.
pub fn for_pasting(task: &str, brief: &str) -> String {
    format!("{}\n\n{brief}\n\n{END_OF_BRIEF}", continue_prompt(task, "below."))
}

/// Splits a prompt into the person's own words and, if it contains Baton's hand-over text, the id of the task handed
/// over.
pub fn take_apart(prompt: &str) -> (String, Option<&str>) {
    if let Some((before, rest)) = prompt.split_once(&format!("{CONTINUE_PROMPT}{BEFORE_ID}")) {
        let after = rest.rsplit_once(END_OF_BRIEF).map_or("", |(_, after)| after);
        let task = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        return (format!("{}\n{}", before.trim(), after.trim()), task);
    }
    // A hook puts Baton's name before what it says.
    let words = prompt.trim_start().trim_start_matches("Baton: ");
    let is_from_baton = [CONTINUE_PROMPT, CHECKPOINT_ASK].iter().any(|it| words.starts_with(it));
    (if is_from_baton { String::new() } else { prompt.to_owned() }, None)
}
