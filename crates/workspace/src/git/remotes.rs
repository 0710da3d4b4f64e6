//! A repository's remotes, read from its configuration files, for when there is no time to run git.

use std::path::Path;

use crate::checkout::Repository;
use crate::files::read_small;

/// Each remote's URL, with `insteadOf` shorthands expanded. Included files are not read.
pub(crate) fn remote_urls(repository: &Repository, home: &Path) -> Vec<String> {
    let files = [
        home.join(".config/git/config"),
        home.join(".gitconfig"),
        repository.common.join("config"),
    ];
    urls_in(&files.map(|file| read_small(&file).unwrap_or_default()).join("\n"))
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

/// The name and the value of each `[section "name"] key = value`.
fn settings<'a>(
    config: &'a str,
    section: &'a str,
    key: &'a str,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let mut name = None;
    config.lines().filter_map(move |line| {
        let mut line = line.trim_start_matches('\u{feff}').trim();
        if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            let parts = header.split_once(' ').filter(|(it, _)| it.eq_ignore_ascii_case(section));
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
        let config = "\u{feff}[url \"git@example.com:\"]\r\n insteadof = ex:\r\n\
                      [url \"https://example.org/\"] insteadOf = ex:org/\n\
                      [submodule \"lib\"]\n\turl = https://example.com/lib\n\
                      [Remote \"origin\"]\n\tURL=ex:team/api # ours\n\tpushurl = elsewhere\n\
                      # url = retired\n\
                      [remote \"fork\"]\n\turl = ex:org/api\n\turl = \"/srv/c#/api\"\n";
        let urls = ["git@example.com:team/api", "https://example.org/api", "/srv/c#/api"];
        assert_eq!(super::urls_in(config), urls);
    }
}
