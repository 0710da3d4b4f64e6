//! Decides from their words whether two texts are about the same task.

use std::collections::HashSet;
use std::sync::LazyLock;

use baton_clients::Adapter;
use baton_recall::words;

/// Only this many characters of a text are compared, since a text usually names its topic early.
const CHARACTERS_READ: usize = 600;

/// Words, in several languages, that ask an agent to continue without naming the task.
static CONTINUING: LazyLock<HashSet<String>> = LazyLock::new(|| {
    word_set(
        "continue carry resume go ahead keep going pick proceed finish next take over \
         weiter weitermachen fortfahren fortsetzen continuer continuez reprends poursuis continúa continuar sigue \
         prossiga prosegui verder doorgaan fortsätt kontynuuj devam lanjut lanjutkan tiếp tục \
         продолжай продолжи продолжить продолжаем дальше продовжуй 继续 繼續 続 계속 계속해 계속해줘 이어서",
    )
});

/// Words so common in requests to a coding agent that they say nothing about the task.
static GENERAL: LazyLock<HashSet<String>> = LazyLock::new(|| {
    // Without its hyphen, `claude-desktop` does not make "desktop" a general word.
    let clients = Adapter::ids(|_| true).join(" ").replace('-', "");
    let general = word_set(
        "please ok okay yes now just also up off left stopped let work task step job previous last other \
         agent session chat baton brief add fix make use update change \
         write run new file code test all not no get need want \
         bitte mach ja oui stp svp sí sim por favor per favore ga et да давай пожалуйста \
         请 請 吧 けて きを ください お願いします 진행해줘 해줘",
    );
    &general | &word_set(&clients)
});

/// Words that a person types only to see whether the agent responds.
static GREETING: LazyLock<HashSet<String>> = LazyLock::new(|| {
    word_set(
        "hello hi hey ping test still working back hallo hola bonjour salut ciao olá привет 你好 こんにちは 안녕",
    )
});

fn word_set(list: &str) -> HashSet<String> {
    words::content(list).into_iter().collect()
}

/// The distinctive words of a task, with common words such as "fix" and "continue" removed.
pub struct Topic(HashSet<String>);

impl Topic {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let words = texts.into_iter().flat_map(content);
        Self(words.filter(|word| !CONTINUING.contains(word) && !GENERAL.contains(word)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the topics share at least a third of the smaller topic's words, and at least two
    /// words unless the smaller topic has only one.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (shared, fewest) =
            (self.0.intersection(&other.0).count(), self.0.len().min(other.0.len()));
        shared > 0 && shared >= fewest.div_ceil(3).max(2).min(fewest)
    }

    /// Whether a request is "continue", "pick up where Claude left off" or the like.
    pub fn says_only_continue(request: &str) -> bool {
        Self::of([request]).is_empty() && content(request).iter().any(|it| CONTINUING.contains(it))
    }

    /// Whether a request is "hello?", "are you there?" or the like.
    pub fn says_only_hello(request: &str) -> bool {
        content(request).iter().all(|word| GREETING.contains(word))
    }
}

fn content(text: &str) -> Vec<String> {
    words::content(&format!("{text:.CHARACTERS_READ$}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_to_go_on_names_no_task() {
        for request in [
            "continue",
            "Please carry on.",
            "Pick up where Codex left off",
            "keep going",
            "Mach bitte weiter",
            "continúa por favor",
            "请继续",
            "続けてください",
            "Продолжай",
        ] {
            assert!(Topic::says_only_continue(request), "{request}");
        }
        for request in
            ["Finish the changelog", "hello", "Continue the migration", "", "继续迁移数据库"]
        {
            assert!(!Topic::says_only_continue(request), "{request}");
        }
    }

    #[test]
    fn common_words_do_not_make_two_topics_overlap() {
        let uploader = Topic::of(["Make the uploader retry on 503, and add a test"]);
        assert!(uploader.overlaps(&Topic::of(["Finish retrying in the uploader"])));
        assert!(!uploader.overlaps(&Topic::of(["Make the footer blue, and add a test"])));
        assert!(!uploader.overlaps(&Topic::of(["Add a test"])));
    }
}
