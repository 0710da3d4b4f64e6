//! A command line sorted into flags and operands.

use super::Program;

#[derive(Default)]
pub(crate) struct Arguments<'a> {
    pub flags: Vec<(String, Option<&'a str>)>,
    /// The arguments that are not flags, each with its index among all the arguments.
    pub operands: Vec<(usize, &'a str)>,
}

impl<'a> Arguments<'a> {
    pub fn parse(words: &'a [String], program: &Program) -> Self {
        let mut this = Self::default();
        let mut words = words.iter().map(String::as_str).enumerate();
        while let Some((at, word)) = words.next() {
            let subcommand = this.operands.last().map_or("", |(_, operand)| operand);
            let takes_value = |flag: &String| {
                let is_it =
                    |it: &String| it == flag || it.split_once(':') == Some((subcommand, flag));
                program.valued.iter().chain(program.prose.iter()).any(is_it)
            };
            if word == "--" {
                this.flags.push((word.to_owned(), None));
                this.operands.extend(words.by_ref());
            } else if at == 0 && word.starts_with('+') && program.has_subcommands() {
                // A word such as `+nightly` in `cargo +nightly test` is a flag.
                this.flags.push((word.to_owned(), None));
            } else if !word.starts_with('-') || word == "-" {
                this.operands.push((at, word));
            } else if let Some((flag, value)) = word.split_once('=') {
                this.flags.push((flag.to_owned(), Some(value)));
            } else if takes_value(&word.to_owned()) {
                this.flags.push((word.to_owned(), words.next().map(|(_, value)| value)));
            } else {
                // `-delete` is one flag and `-rf` is two, so both readings are kept.
                this.flags.push((word.to_owned(), None));
                for (offset, letter) in word
                    .char_indices()
                    .skip(1)
                    .filter(|_| !word.starts_with("--") && word.len() > 2)
                {
                    let flag = format!("-{letter}");
                    if takes_value(&flag) {
                        let attached = Some(&word[offset + letter.len_utf8()..])
                            .filter(|rest| !rest.is_empty());
                        this.flags.push((
                            flag,
                            attached.or_else(|| words.next().map(|(_, value)| value)),
                        ));
                        break;
                    }
                    this.flags.push((flag, None));
                }
            }
        }
        this
    }

    /// Whether a flag is given. `--flag=text` asks also that its value contain `text`, in any case.
    pub fn has(&self, wanted: &str) -> bool {
        let (name, text) = wanted.split_once('=').unwrap_or((wanted, ""));
        let holds = |value: &str| value.to_lowercase().contains(&text.to_lowercase());
        self.flags.iter().any(|(flag, value)| {
            flag == name
                && if text.is_empty() {
                    !matches!(*value, Some("false" | "none"))
                } else {
                    value.is_some_and(holds)
                }
        })
    }

    pub fn values(&self, names: &[impl AsRef<str>]) -> Vec<&'a str> {
        let named = |flag: &str| names.iter().any(|name| name.as_ref() == flag);
        self.flags.iter().filter(|(flag, _)| named(flag)).filter_map(|(_, value)| *value).collect()
    }

    pub fn operands_from(&self, skip: usize) -> Vec<&'a str> {
        self.operands.iter().skip(skip).map(|(_, operand)| *operand).collect()
    }
}
