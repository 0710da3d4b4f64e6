//! Telling when two remote URLs lead to the same repository.
//!
//! A remote is stored as `host[:port]/path`, as it was spelled. Spellings are compared by [`key`] on reading, so stored
//! remotes keep matching when the comparison learns more.

use std::path::Path;

use gix_url::Scheme;

use crate::git::ssh_host_name;

/// The forms in which a remote's URL is stored: as spelled and, if its host is an ssh alias, with the real host. There
/// are none for a local path, which means nothing on another machine. Credentials are left out.
pub(crate) fn stored_forms(url: &str, home: &Path) -> Vec<String> {
    // Cut before parsing, because a password with an unescaped `/` would be parsed as part of the path.
    let url = match url.split_once("://") {
        Some((scheme, rest)) => {
            format!("{}://{}", scheme.to_lowercase(), rest.rsplit('@').next().unwrap_or(rest))
        }
        None => url.to_owned(),
    };
    let Ok(url) = gix_url::parse(url.as_str()) else { return Vec::new() };
    let path = url.original_path().to_string();
    let path = path.split(['?', '#', '@']).next().unwrap_or_default().trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/');
    // A host of one letter is a Windows drive.
    let (Some(host), Some(usual_port), false) =
        (url.host().filter(|host| host.len() > 1), url.scheme.default_port(), path.is_empty())
    else {
        return Vec::new();
    };
    let port = url.port.filter(|port| *port != usual_port);
    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
    let real_host = (url.scheme == Scheme::Ssh).then(|| ssh_host_name(host, home)).flatten();
    let hosts = [host.to_lowercase()].into_iter().chain(real_host);
    hosts.map(|host| format!("{host}{port}/{path}")).collect()
}

/// What all spellings of a stored remote have in common. It leaves out letter case, the port, and what the large hosting
/// services put in only one of their ssh and https addresses.
pub fn key(remote: &str) -> String {
    let remote = remote.to_lowercase();
    let Some((host, path)) = remote.split_once('/') else { return remote };
    let has_port = |(_, port): &(&str, &str)| port.parse::<u16>().is_ok();
    let host = host.rsplit_once(':').filter(has_port).map_or(host, |(name, _)| name);
    let domain = ["ssh.", "altssh.", "www."].iter().find_map(|prefix| host.strip_prefix(prefix));
    let host = domain.filter(|domain| domain.contains('.')).unwrap_or(host);
    let path = path.strip_suffix(".git").unwrap_or(path);
    match path.split('/').collect::<Vec<_>>()[..] {
        // The ssh and https forms of an Azure DevOps address.
        ["v3", owner, project, name] | [owner, project, "_git", name] => {
            format!("{host}/{owner}/{project}/{name}")
        }
        // The https form of a Bitbucket Data Center address.
        ["scm", project, name] => format!("{host}/{project}/{name}"),
        _ => format!("{host}/{path}"),
    }
}

/// Whether two remotes have one path, and at least one names its host by an ssh alias such as `work` or
/// `github.com-work`. Only the machine that defines an alias can resolve it, so such remotes do not disagree.
pub fn may_be_same(one: &str, other: &str) -> bool {
    let is_alias =
        |host: &str| host.rsplit_once('.').is_none_or(|(_, ending)| ending.contains(['-', '_']));
    let (one, other) = (key(one), key(other));
    one.split_once('/')
        .zip(other.split_once('/'))
        .is_some_and(|(one, other)| one.1 == other.1 && (is_alias(one.0) || is_alias(other.0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(url: &str) -> Vec<String> {
        stored_forms(url, Path::new("/nonexistent"))
    }

    #[test]
    fn remotes_are_stored_as_earlier_releases_stored_them() {
        for url in [
            "git@example.com:team/api.git",
            "example.com:/team/api",
            "ssh://git@Example.COM:22/team/api.git/",
            "git+ssh://example.com/team/api",
            "HTTPS://user:p@ss@example.com:443/team/api",
            "https://user:pa/ss@example.com/team/api",
            "https://example.com/team/api.git?token=secret",
            "git://example.com:9418/team/api",
        ] {
            assert_eq!(stored(url), ["example.com/team/api"], "{url}");
        }
        assert_eq!(stored("ssh://example.com:2222/Api"), ["example.com:2222/Api"]);
        assert_eq!(stored("https://example.com/My%20Team/api"), ["example.com/My%20Team/api"]);
        assert_eq!(stored("ssh://example.com/~me/api"), ["example.com/~me/api"]);
    }

    #[test]
    fn local_remotes_are_left_out() {
        for url in ["/srv/api.git", "../api", "./a:b", "file:///srv/api", "C:\\api", "ext::sh", ""]
        {
            assert_eq!(stored(url), [""; 0], "{url}");
        }
    }

    #[test]
    fn spellings_of_one_repository_have_one_key() {
        for (one, other) in [
            ("github.com/Acme/Shop", "ssh.github.com:443/acme/shop"),
            ("gitlab.com/acme/shop", "altssh.gitlab.com:443/acme/shop"),
            ("ssh.dev.azure.com/v3/acme/web/shop", "dev.azure.com/acme/web/_git/shop"),
            ("example.com:7999/web/shop", "example.com/scm/web/shop"),
            ("[::1]:2222/shop", "[::1]/shop"),
        ] {
            assert_eq!(key(one), key(other));
        }
        assert_ne!(key("github.com/acme/shop"), key("gitlab.com/acme/shop"));
        assert!(may_be_same("github.com-work/acme/shop", "github.com/Acme/shop"));
        assert!(!may_be_same("work/acme/blog", "github.com/acme/shop"));
        assert!(!may_be_same("gitlab.com/acme/shop", "github.com/acme/shop"));
    }
}
