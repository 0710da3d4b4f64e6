//! Recognises files that hold credentials, by their names.

use std::path::Path;

use crate::scan::is_secret_file;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".envrc", ".dev.vars", ".flaskenv", ".htpasswd", ".mcp.json", ".my.cnf", ".s3cfg", ".yarnrc.yml", "_netrc",
    "kubeconfig", "local.settings.json", "settings.local.json", "wp-config.php",
];
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "env", "jks", "kdbx", "key", "keystore", "keytab", "ovpn", "p12", "p8", "pem", "pfx", "ppk", "secret", "secrets",
    "tfstate", "tfvars",
];
/// Words that mark a data file as holding credentials, as in `client_secret.json`. A source file such as `secrets.rs`
/// does not count.
const TELLING_WORDS: &[&str] = &[
    "secret",
    "credential",
    "password",
    "serviceaccount",
    "apikey",
    "privatekey",
    "idrsa",
    "ided25519",
];
const DATA_EXTENSIONS: &[&str] =
    &["cfg", "conf", "csv", "ini", "json", "properties", "toml", "txt", "xml", "yaml", "yml"];
/// Extensions of public keys and of example files, which hold no real secret.
const PUBLIC_EXTENSIONS: &[&str] = &["dist", "example", "pub", "sample", "template"];
/// Suffixes that editors and people add to the name of a backup copy.
const COPY_ENDINGS: &[&str] = &["~", ".backup", ".bak", ".old", ".orig", ".save", ".swp"];

/// Whether the file at this path, given from its project's root, is of a kind that holds credentials.
pub fn is_credential_file(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase().replace('\\', "/");
    let path = COPY_ENDINGS.iter().fold(path.as_str(), |path, end| path.trim_end_matches(end));
    let name = path.rsplit('/').next().unwrap_or(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "txt"));
    let is_telling = || {
        let letters = stem.replace(['-', '_'], "");
        DATA_EXTENSIONS.contains(&extension)
            && TELLING_WORDS.iter().any(|word| letters.contains(word))
    };
    !PUBLIC_EXTENSIONS.contains(&extension)
        && (is_secret_file(path)
            || NAMES.contains(&name)
            || EXTENSIONS.contains(&extension)
            || [".env-", ".env_"].iter().any(|start| name.starts_with(start))
            || [".env.", ".tfvars."]
                .iter()
                .any(|middle| name.contains(middle) && extension != "log")
            || is_telling())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_files_that_only_mention_them() {
        let credentials = ".env api/.ENV.local .env~ .env-prod prod.env .envrc tls/site.pem .ssh/config \
                           id_rsa.bak terraform.tfstate.backup credentials gcp-service-account.json .npmrc";
        let others = ".env.example id_rsa.pub src/secrets.rs docs/credentials.md build.log \
                      password-tests.log environment.txt target/junit.xml";
        for (paths, expected) in [(credentials, true), (others, false)] {
            for path in paths.split_whitespace() {
                assert_eq!(is_credential_file(Path::new(path)), expected, "{path}");
            }
        }
    }
}
