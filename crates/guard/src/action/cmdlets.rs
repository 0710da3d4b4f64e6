//! Translates PowerShell's cmdlets, and the commands of `cmd`, into the POSIX commands that do the same. What is
//! known about `rm -r` then holds for `Remove-Item -Recurse`.

use data_encoding::BASE64;

use super::Reader;
use super::shell::Input;
use crate::knowledge::program_name;

/// Each cmdlet with its aliases; the POSIX command; and the cmdlet's parameters.
///
/// In the parameters, `name=` takes an operand, `name=-x` takes the value of the flag `-x`, `name=_` takes a value that
/// does not matter, `name=<` takes the text to write, and `name:-x` is the flag `-x`. Operands come out in the order
/// listed.
#[rustfmt::skip]
const CMDLETS: &[(&str, &str, &str)] = &[
    ("remove-item ri rm del erase rd rmdir", "rm", "path= literalpath= recurse:-r force:-f rf:-rf fr:-rf"),
    ("copy-item cpi copy cp", "cp", "path= literalpath= destination= recurse:-r force:-f"),
    ("move-item mi move mv rename-item rni ren", "mv", "path= literalpath= destination= newname="),
    ("set-content out-file tee-object", "tee", "path= literalpath= filepath= value=< inputobject=< append:-a"),
    ("add-content ac", "tee -a", "path= literalpath= value=<"),
    ("clear-content clc", "truncate", "path= literalpath="),
    ("new-item ni md", "touch", "path= name= itemtype=_ type=_ value=_ target=_"),
    ("get-content gc type", "cat", "path= literalpath= tail=_ totalcount=_"),
    ("get-childitem gci dir ls get-item gi test-path resolve-path", "ls", "path= literalpath= depth=_"),
    ("select-string sls", "grep", "pattern= path= literalpath= context=_"),
    ("set-location sl chdir cd", "cd", "path= literalpath="),
    ("push-location", "pushd", "path= literalpath="),
    ("pop-location", "popd", ""),
    ("write-output write write-host write-error write-warning", "echo", "object= message= foregroundcolor=_"),
    ("invoke-webrequest iwr invoke-restmethod irm", "curl", "uri= outfile=-o method=-X body=-d infile=-T headers=_ skipcertificatecheck:-k"),
    ("invoke-sqlcmd", "sqlcmd", "query=-Q inputfile=-f serverinstance=-S database=-d connectionstring=-S"),
    ("stop-process spps", "kill", "id= name= force:-9"),
    ("stop-service", "service stop", "name="),
    ("restart-service", "service restart", "name="),
    ("start-process saps start", "", "filepath= argumentlist= args= workingdirectory=_ verb=_ windowstyle=_"),
    ("foreach-object % where-object ? where select-object select sort-object measure-object format-table format-list out-null out-string", "pwd", ""),
];
/// The parameters that any cmdlet may have.
const COMMON: &str = "whatif:--dry-run erroraction=_ ea=_ encoding=_ filter=_ include=_ exclude=_";

fn described(name: &str) -> Option<&'static (&'static str, &'static str, &'static str)> {
    CMDLETS.iter().find(|(names, ..)| names.split(' ').any(|it| it.eq_ignore_ascii_case(name)))
}

pub(super) fn is_described(name: &str) -> bool {
    described(name).is_some()
}

/// What a well-known variable stands for, by its lower-case name.
pub(super) fn usual_folder(variable: &str) -> Option<&'static str> {
    Some(match variable {
        "home" | "userprofile" | "homepath" => "~",
        "appdata" => "~/AppData/Roaming",
        "localappdata" => "~/AppData/Local",
        "temp" | "tmp" => "~/AppData/Local/Temp",
        "programfiles" => "C:/Program Files",
        "programdata" => "C:/ProgramData",
        "windir" | "systemroot" => "C:/Windows",
        "pwd" | "psscriptroot" => ".",
        _ => return None,
    })
}

/// The POSIX command for a cmdlet with these arguments, and the text that it is given to write.
fn translate(posix: &str, parameters: &str, words: &[String]) -> (Vec<String>, Option<String>) {
    let parameters: Vec<_> = parameters.split_whitespace().chain(COMMON.split(' ')).collect();
    let mut argv: Vec<_> = posix.split_whitespace().map(str::to_owned).collect();
    let (mut operands, mut written) = (Vec::new(), None);
    let mut words = words.iter();
    // An unnamed operand goes with the named one before it, as the second of `-Path a, b` does.
    let mut rank = 0;
    while let Some(word) = words.next() {
        let word = match word.to_lowercase().as_str() {
            "/s" if posix == "rm" => "-recurse",
            "/q" | "/f" | "/y" | "/d" => continue,
            _ => word,
        };
        let Some(given) = word.strip_prefix('-').filter(|it| !it.is_empty()) else {
            operands.push((rank, word.to_owned()));
            continue;
        };
        let (given, attached) = given.split_once(':').map_or((given, None), |(a, b)| (a, Some(b)));
        // PowerShell accepts any prefix of a parameter's name, in any case.
        let given = given.to_lowercase();
        let at = parameters.iter().position(|it| it.starts_with(&given));
        // The flags in the argument list of `Start-Process` belong to the program that it starts.
        if posix.is_empty() && (given.len() < 3 || given.starts_with('-')) {
            operands.push((rank, word.to_owned()));
            continue;
        }
        let Some(at) = at else { continue };
        if let Some((_, flag)) = parameters[at].split_once(':') {
            if !attached.is_some_and(|it| it.eq_ignore_ascii_case("$false")) {
                argv.push(flag.to_owned());
            }
            continue;
        }
        let Some(value) = attached.map(str::to_owned).or_else(|| words.next().cloned()) else {
            break;
        };
        match parameters[at].split_once('=').map_or("_", |(_, becomes)| becomes) {
            "" => {
                operands.push((at, value));
                rank = at;
            }
            "_" => {}
            "<" => written = Some(value),
            flag => argv.extend([flag.to_owned(), value]),
        }
    }
    operands.sort_by_key(|(rank, _)| *rank);
    // The second operand of `Set-Content FILE TEXT` is no file.
    if posix.starts_with("tee") && operands.len() > 1 && written.is_none() {
        written = operands.pop().map(|(_, text)| text);
    }
    argv.extend(operands.into_iter().map(|(_, word)| word));
    (argv, written)
}

impl Reader<'_> {
    /// Reads one command of a PowerShell script, and returns its output if that is plain text.
    pub(super) fn windows_command(
        &mut self,
        mut argv: Vec<String>,
        input: &Input,
    ) -> Option<String> {
        let (first, words) = argv.split_first()?;
        let name = first.to_lowercase();
        match (name.as_str(), described(&name)) {
            ("join-path", _) => {
                let parts: Vec<_> =
                    words.iter().filter(|it| !it.starts_with('-')).cloned().collect();
                Some(parts.join("/"))
            }
            ("invoke-expression" | "iex", _) => {
                let code = words.last().or(input.text.as_ref()).filter(|code| *code != "$_");
                match code {
                    Some(code) => self.nested(|this| this.powershell(code)),
                    None => drop(self.command(&["sh".to_owned()], input)),
                }
                None
            }
            (_, Some((_, "", parameters))) => {
                let (argv, _) = translate("", parameters, words);
                let (program, arguments) = argv.split_first()?;
                self.nested(|this| {
                    this.powershell(&format!("& '{program}' {}", arguments.join(" ")))
                });
                None
            }
            (_, Some((_, posix, parameters))) => {
                let (mut argv, written) = translate(posix, parameters, words);
                if *posix == "rm" && argv[1..].iter().all(|word| word.starts_with('-')) {
                    argv.extend(self.piped_paths(input));
                }
                let text = written.or_else(|| input.text.clone());
                self.command(&argv, &Input { text, since: input.since })
            }
            _ => {
                // Windows ignores the case of a program's name.
                if self.knowledge.program(program_name(&name)).is_some() {
                    argv[0] = name;
                }
                self.command(&argv, input)
            }
        }
    }

    /// Reads the arguments of `pwsh`, `powershell` or `cmd`. Returns false if they hold no script.
    pub(super) fn windows_shell(&mut self, words: &[String], input: &Input) -> bool {
        let after = |name: &str| {
            let is_it = |word: &String| {
                let given = word.strip_prefix(['-', '/']).filter(|it| !it.is_empty());
                given.is_some_and(|it| name.starts_with(&it.to_lowercase()))
            };
            words.iter().position(is_it).map(|at| words[at + 1..].join(" "))
        };
        let decoded = after("encodedcommand").and_then(|encoded| {
            let bytes = BASE64.decode(encoded.as_bytes()).ok()?;
            let units = bytes.chunks_exact(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]]));
            String::from_utf16(&units.collect::<Vec<_>>()).ok()
        });
        let unnamed =
            words.last().filter(|it| it.contains(' ') && after("file").is_none()).cloned();
        let script = after("command").or(decoded).or(unnamed).or_else(|| input.text.clone());
        script.is_some_and(|script| {
            self.scoped(|this| this.powershell(&script));
            true
        })
    }
}
