//! Programs whose arguments are a small language of their own, which a table cannot describe.

use std::sync::LazyLock;

use regex::Regex;

use super::call::Call;
use super::{Effect, Reader, names};
use crate::knowledge::Operands;
use crate::language::{Concepts, VOCABULARY};

impl Reader<'_> {
    /// Reads a call to a program whose arguments need special handling. Returns false if the program's description in
    /// `data/programs` must be consulted.
    pub(super) fn special(&mut self, call: &Call, output: &mut Option<String>) -> bool {
        let operands = call.arguments.operands_from(0);
        match (call.name, &operands[..]) {
            ("cd" | "pushd" | "popd", _) => self.change_directory(call),
            ("echo" | "printf", _) => {
                let secret = operands
                    .iter()
                    .any(|word| word.split('$').skip(1).any(names::is_secret_variable));
                self.emit(call.base.clone().and(Concepts::of(if secret {
                    "print secret"
                } else {
                    "print"
                })));
                *output = Some(operands.join(" "));
            }
            (":" | "true", _) | ("cat", ["/dev/null"]) => *output = Some(String::new()),
            ("cat", []) => output.clone_from(&call.input.text),
            ("find", _) => self.find(call),
            ("apply_patch", _) => self.patch(
                call.input.text.as_deref().or(operands.first().copied()).unwrap_or_default(),
            ),
            ("chmod", [mode, ..]) => {
                self.apply(call, Concepts::of("grant") | exposure(mode), &Operands::AfterFirst, 0)
            }
            ("dd", _) => {
                for (side, path) in operands.iter().filter_map(|operand| operand.split_once('=')) {
                    match side {
                        "if" => {
                            self.emit_on_path(call.base.clone().and(Concepts::of("read")), path)
                        }
                        "of" => self.emit_on_path(
                            call.base.clone().and(Concepts::of("write delete")),
                            path,
                        ),
                        _ => {}
                    }
                }
            }
            ("pwsh" | "powershell" | "cmd", _) => {
                return self.windows_shell(call.words, call.input);
            }
            ("gh" | "glab", ["pr" | "mr", "create", ..]) => {
                let base = call.arguments.values(&["-B", "--base", "--target-branch"]);
                let effect = call.targeted().and(Concepts::of("create pull-request"));
                self.emit(effect.on_branch(base.first().copied()));
            }
            ("git", _) => return self.git(call),
            ("kubectl", ["config", "use-context", place])
            | ("kubectx", [place])
            | ("terraform" | "tofu", ["workspace", "select", place])
            | ("gcloud", ["config", "set", "project", place]) => {
                let stages = Concepts::of("production staging development local");
                self.scope.inherited = (self.scope.inherited - stages)
                    | (Effect::default().named(place).concepts & stages);
                let switch = call.base.clone().named("context").and(Concepts::of("change config"));
                // Switching to the production context changes nothing in production.
                let setting = std::mem::take(&mut self.scope.inherited);
                self.emit(Effect {
                    concepts: switch.concepts - Concepts::of("cluster resource"),
                    ..switch
                });
                self.scope.inherited = setting;
            }
            ("terraform" | "tofu" | "terragrunt" | "pulumi" | "cdk", _) => {
                self.scope.inherited |= Effect::default()
                    .named(
                        &self.scope.directory[self
                            .root
                            .as_ref()
                            .filter(|root| self.scope.directory.starts_with(*root))
                            .map_or(0, String::len)..],
                    )
                    .concepts
                    & VOCABULARY.places;
                return false;
            }
            _ => return false,
        }
        true
    }

    fn find(&mut self, call: &Call) {
        let mut roots: Vec<_> = call
            .words
            .iter()
            .take_while(|word| !word.starts_with(['-', '(', '!']))
            .cloned()
            .collect();
        if roots.is_empty() {
            roots.push(".".into());
        }
        let name = call
            .words
            .windows(2)
            .find(|pair| matches!(&*pair[0], "-name" | "-iname"))
            .map(|pair| &pair[1]);
        let found: Vec<_> = roots
            .iter()
            .map(|root| name.map_or_else(|| root.clone(), |name| format!("{root}/{name}")))
            .collect();
        let effect =
            Concepts::of(if call.arguments.has("-delete") { "delete recursive" } else { "read" });
        found.iter().for_each(|path| self.emit_on_path(call.base.clone().and(effect), path));
        for action in
            call.words.split(|word| matches!(&**word, "-exec" | "-execdir" | "-ok")).skip(1)
        {
            let words = action.iter().take_while(|word| !matches!(&***word, ";" | "+"));
            let argv: Vec<_> = words
                .flat_map(|word| if word == "{}" { &found[..] } else { std::slice::from_ref(word) })
                .take(super::MAX_EFFECTS)
                .cloned()
                .collect();
            self.action.exceeds_limits |= argv.len() == super::MAX_EFFECTS;
            self.nested(|this| drop(this.command(&argv, call.input)));
        }
    }

    /// `python -c` and the like. Only well-known calls on a quoted argument are recognised.
    pub(super) fn inline_code(&mut self, call: &Call, code: &str) {
        static CALL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(\w+)\(\s*(?:'([^']*)'|"([^"]*)")(\s*,\s*['"][wa])?"#)
                .expect("the pattern is valid")
        });
        self.action.has_unknown_part = true;
        for found in CALL.captures_iter(code) {
            let argument = found.get(2).or(found.get(3)).map_or("", |it| it.as_str());
            let on_path = match &found[1] {
                "rmtree" | "remove" | "unlink" | "unlinkSync" | "rmSync" | "rmdir" | "rm_rf" => {
                    "delete"
                }
                "writeFile" | "writeFileSync" => "create edit",
                "open" if found.get(4).is_some() => "create edit",
                "open" | "readFile" | "readFileSync" => "read",
                "system" | "exec" | "execSync" | "run" | "popen" => {
                    self.script(argument);
                    continue;
                }
                "execute" | "query" => {
                    self.sql(&call.base, argument);
                    continue;
                }
                _ => continue,
            };
            self.emit_on_path(call.base.clone().and(Concepts::of(on_path)), argument);
        }
    }
}

/// What a `chmod` mode opens to everyone.
fn exposure(mode: &str) -> Concepts {
    let octal = u32::from_str_radix(mode, 8).is_ok_and(|bits| bits & 0o2 != 0);
    let symbolic = mode
        .split(',')
        .filter_map(|part| part.split_once(['+', '=']))
        .any(|(who, what)| who.contains(['o', 'a']) && what.contains('w'));
    Concepts::of(if octal || symbolic { "public writable" } else { "" })
}
