//! What the clones of one repository have in common, on any machine.

use std::path::{Path, PathBuf};

use base::error::clip;
use git2::Repository;

/// Starts each key that is made here.
const PREFIX: &str = "clone of";
/// PostgreSQL's indexes refuse long keys.
const MAX_KEY_CHARS: usize = 500;

/// Where a repository was cloned from.
pub enum Upstream {
    /// As a key, which is the same for each way of spelling the address.
    Remote(String),
    Folder(PathBuf),
}

/// The remote `origin`, or the only remote.
pub fn upstream(folder: &Path) -> Option<Upstream> {
    let repository = Repository::open(folder).ok()?;
    let names = repository.remotes().ok()?;
    let only = names.iter_bytes().next().filter(|_| names.len() == 1).and_then(|name| str::from_utf8(name).ok());
    let remote = repository.find_remote(only.unwrap_or("origin")).ok()?;
    let url = String::from_utf8_lossy(remote.url_bytes());
    match host_and_path(&url) {
        Some(address) => Some(Upstream::Remote(format!("{PREFIX} {}", clip(&address, MAX_KEY_CHARS)))),
        None => folder.join(url.trim_prefix("file://")).canonicalize().ok().map(Upstream::Folder),
    }
}

/// The key of the commit that HEAD's history starts with. A shallow clone lacks it.
pub fn first_commit(folder: &Path) -> Option<String> {
    let repository = Repository::open(folder).ok().filter(|repository| !repository.is_shallow())?;
    let head = repository.head().ok()?.peel_to_commit().ok()?;
    let first = std::iter::successors(Some(head), |commit| commit.parent(0).ok()).last()?;
    Some(format!("{PREFIX} commit {}", first.id()))
}

/// A remote's address without its protocol, login, port and `.git`. `None` for a folder.
fn host_and_path(url: &str) -> Option<String> {
    let (server, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(server, _)| !server.contains('/'))?,
    };
    let host = server.rsplit('@').next()?;
    let host = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(host, _)| host);
    let path = path.split('?').next()?.trim_matches('/').trim_suffix(".git");
    Some(format!("{host}/{path}").to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_remote_gives_one_address_with_no_login() {
        for url in [
            "git@example.com:Team/App.git",
            "ssh://git@example.com:2222/team/app",
            "https://ci:to@ken@EXAMPLE.com/team/app.git/",
        ] {
            assert_eq!(host_and_path(url).as_deref(), Some("example.com/team/app"), "{url}");
        }
        for folder in ["../app", "/srv/a:b.git", "file:///srv/app.git"] {
            assert_eq!(host_and_path(folder), None);
        }
    }
}
