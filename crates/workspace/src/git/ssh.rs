//! Host aliases in the person's ssh configuration. It is read here because `ssh -G` would run its `Match exec`
//! commands.

use std::path::{Path, PathBuf};

use fast_glob::glob_match;

use crate::files::read_small;

/// How deeply includes are followed. There must be a limit, since files may include each other in a circle.
const INCLUDE_DEPTH: usize = 2;

pub(crate) fn ssh_config(home: &Path) -> PathBuf {
    home.join(".ssh/config")
}

/// The host that ssh connects to when it is given `alias`, if that is another one.
pub(crate) fn ssh_host_name(alias: &str, home: &Path) -> Option<String> {
    let alias = alias.to_lowercase();
    let name = first_host_name(&ssh_config(home), &alias, home, INCLUDE_DEPTH)?;
    // Behind a tunnel, many different servers are all `localhost`.
    Some(name.to_lowercase().replace("%h", &alias))
        .filter(|name| ![&alias, "localhost", "127.0.0.1", "::1"].contains(&name.as_str()))
}

fn first_host_name(file: &Path, alias: &str, home: &Path, depth: usize) -> Option<String> {
    let mut applies = true;
    read_small(file)?.lines().find_map(|line| {
        let words = line.split([' ', '\t', '=', '"']).filter(|word| !word.is_empty());
        let mut words = words.take_while(|word| !word.starts_with('#'));
        match words.next()?.to_lowercase().as_str() {
            "host" => applies = matches(words, alias),
            "match" => applies = false,
            "hostname" if applies => return words.next().map(str::to_owned),
            "include" if applies && depth > 0 => {
                let mut files = words.flat_map(|pattern| included_files(pattern, home));
                return files.find_map(|file| first_host_name(&file, alias, home, depth - 1));
            }
            _ => {}
        }
        None
    })
}

fn matches<'a>(patterns: impl Iterator<Item = &'a str>, alias: &str) -> bool {
    let fitting =
        patterns.filter(|it| glob_match(it.trim_start_matches('!').to_lowercase(), alias));
    let fitting = Vec::from_iter(fitting);
    !fitting.is_empty() && !fitting.iter().any(|pattern| pattern.starts_with('!'))
}

fn included_files(pattern: &str, home: &Path) -> Vec<PathBuf> {
    let pattern = match pattern.strip_prefix("~/") {
        Some(rest) => home.join(rest),
        None => home.join(".ssh").join(pattern),
    };
    let name = pattern.file_name().unwrap_or_default().as_encoded_bytes();
    let files = pattern.with_file_name("").read_dir().into_iter().flatten().flatten();
    let files = files.filter(|file| glob_match(name, file.file_name().as_encoded_bytes()));
    let mut paths = Vec::from_iter(files.map(|file| file.path()));
    paths.sort();
    paths
}
