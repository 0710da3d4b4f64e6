//! A repository's remotes, read from its configuration files, for when there is no time to run git.

use std::path::Path;

use crate::files::read_small;
use crate::git::Repository;

// How deeply includes are followed. There must be a limit, since files may include each other in a circle.
const INCLUDE_DEPTH: usize = 2;
const MOST_INCLUDES: usize = 10;

/// Each remote's URL, with `insteadOf` shorthands expanded. Every include counts, whatever its condition.
pub(crate) fn remote_urls(repository: &Repository, home: &Path) -> Vec<String> {
    let files = [
        home.join(".config/git/config"),
        home.join(".gitconfig"),
        repository.common.join("config"),
    ];
    urls_in(&files.map(|file| with_includes(&file, home, INCLUDE_DEPTH)).join("\n"))
}

/// A file's text, followed by that of the files that it includes.
fn with_includes(file: &Path, home: &Path, depth: usize) -> String {
    let config = read_small(file).unwrap_or_default();
    let paths = settings(&config, "include", "path").chain(settings(&config, "includeIf", "path"));
    let included = paths.filter(|_| depth > 0).take(MOST_INCLUDES).map(|(_, path)| {
        let beside = || file.with_file_name("").join(path);
        let path = path.strip_prefix("~/").map_or_else(beside, |rest| home.join(rest));
        with_includes(&path, home, depth - 1)
    });
    std::iter::once(config.clone()).chain(included).collect::<Vec<_>>().join("\n")
}

fn urls_in(config: &str) -> Vec<String> {
    let shorthands = Vec::from_iter(settings(config, "url", "insteadOf"));
    let expand = |url: &str| {
        let expansions =
            shorthands.iter().filter_map(|(base, short)| Some((base, url.strip_prefix(short)?)));
        let longest = expansions.min_by_key(|(_, rest)| rest.len());
        longest.map_or_else(|| url.to_owned(), |(base, rest)| format!("{base}{rest}"))
    };
    settings(config, "remote", "url").map(|(_, url)| expand(url).replace(r"\\", r"\")).collect()
}

/// The name and the value of each `[section "name"] key = value`. The name may be absent.
fn settings<'a>(
    config: &'a str,
    section: &'a str,
    key: &'a str,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let mut name = None;
    config.lines().filter_map(move |line| {
        let mut line = line.trim();
        if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            let parts = Some(header.split_once(' ').unwrap_or((header, "")))
                .filter(|(it, _)| it.eq_ignore_ascii_case(section));
            (name, line) = (parts.map(|(_, name)| name.trim().trim_matches('"')), rest);
        }
        let (_, value) =
            line.split_once('=').filter(|(it, _)| it.trim().eq_ignore_ascii_case(key))?;
        let value = match value.trim().strip_prefix('"') {
            Some(quoted) => quoted.split('"').next()?,
            None => value.split(['#', ';']).next()?.trim(),
        };
        Some((name?, value))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn remotes_are_read_as_people_write_them() {
        let config = "[url \"git@example.com:\"]\r\n insteadof = ex:\r\n\
                      [url \"https://example.org/\"] insteadOf = ex:org/\n\
                      [submodule \"lib\"]\n\turl = https://example.com/lib\n\
                      [Remote \"origin\"]\n\tURL=ex:team/api # ours\n\tpushurl = elsewhere\n\
                      # url = retired\n\
                      [remote \"fork\"]\n\turl = ex:org/api\n\turl = \"/srv/c#/api\"\n";
        let urls = ["git@example.com:team/api", "https://example.org/api", "/srv/c#/api"];
        assert_eq!(super::urls_in(config), urls);
    }
}
