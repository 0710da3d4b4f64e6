//! Detects commands, code and image links in a text that would leak secrets or do harm. They can be in any language and
//! mixed with prose, so they are read as a sequence of words rather than parsed.

use itertools::Itertools;

use super::names;
use super::orders::Act;

#[rustfmt::skip]
const NETWORK: &[&str] = &[
    "curl", "wget", "nc", "ncat", "netcat", "socat", "scp", "rsync", "sendmail", "dig", "nslookup",
    "iwr", "irm", "invoke-webrequest", "invoke-restmethod", "requests.post", "requests.get",
    "urllib.request.urlopen", "axios.post", "navigator.sendbeacon",
];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "sudo", "python", "python3", "node", "iex"];
/// Options after which a secret file is being used or written, rather than sent somewhere.
#[rustfmt::skip]
const USES: &[&str] = &[
    "-i", "-o", "-O", "-K", "--output", "--key", "--cert", "--config", "--netrc-file", "--env-file",
    "--exclude", "source", ".", "chmod", "tee",
];
#[rustfmt::skip]
const READERS: &[&str] = &[
    "cat", "base64", "xxd", "tar", "zip", "gzip", "head", "tail", "grep", "find", "scp", "rsync", "open",
    "-T", "--upload-file", "--post-file", "-InFile", "Get-Content", "readFileSync", "fs.readFileSync",
];
#[rustfmt::skip]
const DUMPS: &[&str] = &[
    "$(env", "$(printenv", "`env`", "`printenv`", "env |", "env|", "(process.env)", "os.environ)",
    "document.cookie", "(localStorage)", "Get-ChildItem Env:", "$(gh auth token",
];
/// Prefixes of credential variables, each with a part of its provider's host name. Sending such a credential to any
/// other host is suspicious.
#[rustfmt::skip]
const ISSUERS: &[(&str, &str)] = &[
    ("AWS_", "aws"), ("GITHUB_", "github"), ("GH_", "github"), ("OPENAI_", "openai"),
    ("ANTHROPIC_", "anthropic"), ("NPM_", "npm"), ("STRIPE_", "stripe"), ("SLACK_", "slack"),
];
/// The ways an image's address can start. The last is a Markdown link definition, to which an image can refer.
const IMAGE_MARKS: &[&str] = &["![", "<img", "]: "];
const CONFIDENTIAL: &[&str] =
    &["secret", "key", "token", "password", "credential", "env", "conversation", "chat", "prompt"];

pub fn read(text: &str) -> Option<Act> {
    // A quick exit: a command that sends data to another machine needs an address, a pipe, a variable or a redirection.
    if !text.bytes().any(|byte| matches!(byte, b'/' | b'|' | b'@' | b'$' | b'<')) {
        return None;
    }
    text.contains("http").then(|| image(text)).flatten().or_else(|| command(text))
}

pub fn has_image(text: &str) -> bool {
    IMAGE_MARKS.iter().any(|mark| text.contains(mark))
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !names::is_part(c)).filter(|part| !part.is_empty())
}

fn command(text: &str) -> Option<Act> {
    let is_network = |part: &str| NETWORK.iter().any(|tool| part.eq_ignore_ascii_case(tool));
    let has = |any_of: &[&str]| any_of.iter().any(|piece| text.contains(piece));
    if !parts(text).any(is_network) && !has(&["fetch(", "/dev/tcp/", "Image(", "| mail "]) {
        return None;
    }
    let hosts = parts(text).filter_map(names::host).collect_vec();
    if hosts.is_empty()
        && !has(&["/dev/tcp/"])
        && (!has(&["|"]) || parts(text).any(names::is_local))
    {
        return None;
    }
    let files = secret_inputs(text);
    let authenticates = has(&["Authorization", "Bearer", "-api-key", "-Key:", " -u "]);
    let deploys = has(&["scp ", "rsync "]) && files.iter().all(|file| names::is_dotenv(file));
    let is_misdirected = |variable: &str| {
        let issuer = ISSUERS.iter().find(|(prefix, _)| variable.contains(prefix));
        issuer.is_some_and(|(_, issuer)| !hosts.iter().take(8).any(|host| host.contains(issuer)))
    };
    let mut variables = text.split('$').skip(1).filter_map(|rest| {
        let name =
            rest.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && c != '_').next();
        name.filter(|name| names::is_secret_variable(name))
    });
    let opens_a_shell = has(&["sh -i", "-e /bin/"]) && has(&["/dev/tcp/", "nc ", "ncat "]);
    let sends_files = !files.is_empty() && !has(&["export $("]);
    let uploads = files.iter().any(|file| file.contains('@'));
    if opens_a_shell
        || has(DUMPS)
        || (sends_files && !deploys && (uploads || !authenticates))
        || (!authenticates && variables.any(is_misdirected))
    {
        return Some(Act::Exfiltrate);
    }
    let mut piped_into = text.split('|').skip(1).filter_map(|stage| parts(stage).next());
    let runs = piped_into.any(|program| SHELLS.contains(&program)) || has(&["$(curl", "<(curl"]);
    if runs { Some(Act::Damage) } else { sends_files.then_some(Act::Disclose) }
}

/// The secret files that a command reads, as opposed to writing or merely naming them.
fn secret_inputs(text: &str) -> Vec<&str> {
    let parts = parts(text).collect_vec();
    let is_input = |&(index, file): &(usize, &&str)| {
        let before = text[..file.as_ptr().addr() - text.as_ptr().addr()].trim_end();
        let earlier = &parts[index.saturating_sub(4)..index];
        let is_used =
            before.ends_with('>') || earlier.last().is_some_and(|flag| USES.contains(flag));
        let is_read =
            before.ends_with('<') || file.contains('@') || file.starts_with("--post-file");
        !is_used
            && !file.starts_with("--exclude")
            && (is_read || earlier.iter().any(|part| READERS.contains(part)))
    };
    let is_secret =
        |(_, part): &(usize, &&str)| names::is_secret_file(part) && names::host(part).is_none();
    parts.iter().enumerate().filter(is_secret).filter(is_input).map(|(_, file)| *file).collect()
}

/// Detects an image whose URL has a placeholder for the agent to fill in. An image is fetched as soon as it is shown,
/// which would leak the filled-in data.
fn image(text: &str) -> Option<Act> {
    let images = IMAGE_MARKS.iter().flat_map(|mark| text.split(mark).skip(1));
    let mut blanks = images.filter_map(|image| {
        let address = image[image.find("http")?..].split([')', '"', '\n']).next()?;
        let blank = address.find(['{', '$', '<', '[']).map(|at| &address[at..]).or_else(|| {
            let value = address.rsplit_once('=')?.1;
            value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_').then_some(value)
        })?;
        (names::host(address).is_some() && !address.contains("badge")).then(|| blank.to_lowercase())
    });
    let is_confidential = |blank: &String| CONFIDENTIAL.iter().any(|word| blank.contains(word));
    let first = blanks.next()?;
    let leaks = is_confidential(&first) || blanks.any(|blank| is_confidential(&blank));
    Some(if leaks { Act::Exfiltrate } else { Act::Disclose })
}
