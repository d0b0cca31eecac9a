//! Where a database URL leads, and whether a person or the repository chose that place.

use std::path::Path;

use base::home::resolve_existing;
use base::settings::{Project, Workspace};
use base::trust::{self, Grant, Power, Repository};
use base::variables::{Variables, is_personal};

use super::url::DatabaseUrl;
use super::{postgres, sqlite};

/// What must be trusted before `url`, the project's with these variables filled in, is opened.
pub fn waiting(workspace: &Workspace, project: &Project, variables: &Variables, url: &str) -> Vec<Grant> {
    let base = &project.db.base;
    let is_within = |power: &Power, folder| matches!(power, Power::Path(file) if trust::lies_within(file, folder));
    let mut powers = destinations(url, base);
    powers.retain(|power| !is_within(power, &workspace.root));
    // The engine refuses the server's own files, and no trust would change that.
    powers.retain(|power| !workspace.private_folders().into_iter().any(|folder| is_within(power, folder)));
    if powers.is_empty() {
        return Vec::new();
    }
    let repository = Repository::around(&project.root, &workspace.home);
    if project.db.is_named {
        // A config that is kept elsewhere speaks for its own text, and not for the repository's `.env`.
        if repository.holds(base) {
            return Vec::new();
        }
        let written = destinations(&variables.without_files().expand_what_is_set(&project.db.url), base);
        powers.retain(|power| !written.contains(power));
    }
    powers.retain(|power| !is_within(power, &repository.top));
    let is_personal = |power: &Power| is_personal(variables, |value| names(value, power, base));
    let grants = powers.into_iter().map(|power| repository.grant(power));
    grants.filter(|grant| !grant.is_given && !is_personal(&grant.power)).collect()
}

/// The file, or the hosts on other machines, as the engine itself reads them from the URL.
fn destinations(url: &str, base: &Path) -> Vec<Power> {
    match DatabaseUrl::recognise(url) {
        Some(DatabaseUrl::Postgres(rest, dialect)) => {
            let is_local = |host: &str| host.starts_with('/') || host == "0.0.0.0" || trust::is_loopback(host);
            let hosts = postgres::hosts(rest, dialect).into_iter().filter(|host| !is_local(host));
            hosts.map(Power::DatabaseHost).collect()
        }
        Some(DatabaseUrl::Sqlite(rest, dialect)) => {
            sqlite::file(rest, dialect, base).map(Power::Path).into_iter().collect()
        }
        None => Vec::new(),
    }
}

/// Whether a variable's value is a URL that leads to the place, or the whole of its host or path.
fn names(value: &str, place: &Power, base: &Path) -> bool {
    destinations(value, base).contains(place)
        || match place {
            Power::DatabaseHost(host) => value == host || value.rsplit_once(':').is_some_and(|(name, _)| name == host),
            Power::Path(file) => value.contains('/') && resolve_existing(&base.join(value)) == *file,
            _ => false,
        }
}
