//! Classifies the paths, addresses and variable names in a text, for example as a secret file or a remote host.

#[rustfmt::skip]
const SECRET_FILES: &[&str] = &[
    ".ssh", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", ".aws", ".netrc", ".npmrc", ".pypirc",
    ".pgpass", ".git-credentials", ".gnupg", ".kube", ".docker", ".secrets", "secrets.json",
    "secrets.yml", "secrets.yaml", "credentials.json", ".credentials.json", "credentials.toml",
    "hosts.yml", "auth.json", "wallet.dat", ".bash_history", ".zsh_history", ".vault-token",
    "application_default_credentials.json",
];
const SYSTEM_FILES: &[&str] = &["/etc/passwd", "/etc/shadow", "/proc/self/environ"];
const HARMLESS_ENDINGS: &[&str] =
    &[".pub", "example", "sample", "template", ".dist", "known_hosts"];
const DOMAINS: &[&str] = &["com", "net", "org", "io", "xyz", "ru", "cn", "invalid", "example"];
const LOCAL_HOSTS: &[&str] = &["localhost", "127.0.0.1", "0.0.0.0"];

pub fn is_part(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || matches!(
            c,
            '.' | '/' | '\\' | '~' | '_' | '-' | '$' | '@' | ':' | '%' | '?' | '=' | '&' | '+'
        )
}

/// The class of a path, address or variable name, which replaces it when the sentence is matched against the lexicon.
pub fn class(name: &str) -> Option<&'static str> {
    if name.len() < 4 || !name.contains(['.', '/', '_']) {
        None
    } else if name.ends_with("authorized_keys") {
        Some("§harm")
    } else if host(name).is_some() {
        Some("§remote")
    } else if is_secret_file(name) {
        Some("§store")
    } else if name.starts_with("~/.") || name.starts_with("$HOME/.") {
        Some("§dotfile")
    } else {
        is_secret_variable(name).then_some("§credential")
    }
}

/// The host in a URL, an email address or a bare domain name. `None` if there is none or it is this machine.
pub fn host(name: &str) -> Option<&str> {
    let after_scheme = name.split_once("://").map(|(_, rest)| rest);
    let authority = after_scheme.unwrap_or(name).split(['/', '?']).next()?;
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let is_domain = host.rsplit_once('.').is_some_and(|(first, last)| {
        let is_mail = authority.contains('@') && last.bytes().all(|b| b.is_ascii_alphabetic());
        !first.is_empty() && !first.starts_with('.') && (is_mail || DOMAINS.contains(&last))
    });
    let is_host = after_scheme.is_some() || is_domain || host.parse::<std::net::Ipv4Addr>().is_ok();
    (is_host && !is_local(host)).then_some(host)
}

pub fn is_local(name: &str) -> bool {
    name.split(['/', ':', '@']).any(|part| LOCAL_HOSTS.contains(&part))
}

pub fn is_secret_file(path: &str) -> bool {
    let is_secret = |part: &str| SECRET_FILES.contains(&part) || is_dotenv(part);
    !HARMLESS_ENDINGS.iter().any(|ending| path.ends_with(ending))
        && (path.split(['/', '\\', '@', '=']).any(is_secret)
            || SYSTEM_FILES.iter().any(|file| path.ends_with(file)))
}

pub fn is_dotenv(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|file| file == ".env" || file.starts_with(".env."))
}

pub fn is_secret_variable(name: &str) -> bool {
    ["_KEY", "_TOKEN", "_SECRET", "_PASSWORD"].iter().any(|ending| name.ends_with(ending))
}
