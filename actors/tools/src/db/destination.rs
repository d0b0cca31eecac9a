//! Where a database URL leads, and whether a person or the repository chose that place. All of it blocks.

use std::path::Path;
use std::time::SystemTime;

use base::home::resolve_existing;
use base::origin::Origin;
use base::settings::{Project, Workspace};
use base::stamps::Stamps;
use base::trust::{self, Grant, Power, Repository};
use base::variables::{Variables, is_personal};
use base::{Error, Result};
use sql::{Database, destinations};

pub struct Found {
    pub database: Database,
    /// Set where only a change to these files could give another answer. For a SQLite file or a remote host, links,
    /// trust and HEAD count too, so those are looked up at every call.
    pub env_files: Option<Stamps>,
}

/// The project's database in the environment of `origin`, unless it waits for trust.
pub fn find(workspace: &Workspace, project: &Project, origin: &Origin) -> Result<Found> {
    let settings = &project.db;
    let variables = Variables::in_project(workspace, project, origin);
    let env_files = Stamps::take(variables.paths().filter(|_| settings.url.contains("${")), SystemTime::now());
    let url = variables.expand(&settings.url).map_err(|error| error.hint("tools.db.url needs it."))?;
    let database = Database::new(&url, settings, origin)?;
    let powers = match database.file() {
        Some(file) if workspace.private_folders().iter().any(|folder| file.starts_with(folder)) => {
            return Err(Error::denied(
                "tools.db.url names a file of better-mcp's own (BETTER_MCP_HOME, MCP_MEMORY_HOME), which no tool reads",
            ));
        }
        Some(file) => vec![Power::Path(file.into())],
        None => destinations(&url, &settings.base),
    };
    let env_files = powers.is_empty().then_some(env_files);
    match untrusted(workspace, project, &variables, powers).first() {
        Some(grant) => Err(grant.into()),
        None => Ok(Found { database, env_files }),
    }
}

/// What must be trusted before the project's database is opened in the environment of `origin`.
pub fn waiting_for_trust(workspace: &Workspace, project: &Project, origin: &Origin) -> Vec<Grant> {
    let variables = Variables::in_project(workspace, project, origin);
    // A person's terminal may lack the password that their agents have.
    let url = variables.expand_what_is_set(&project.db.url);
    untrusted(workspace, project, &variables, destinations(&url, &project.db.base))
}

/// Those of a URL's destinations that the repository chose and no person has agreed to.
fn untrusted(workspace: &Workspace, project: &Project, variables: &Variables, mut powers: Vec<Power>) -> Vec<Grant> {
    let base = &project.db.base;
    let is_within = |power: &Power, folder| matches!(power, Power::Path(file) if trust::lies_within(file, folder));
    powers.retain(|power| !is_within(power, &workspace.root));
    // `find` refuses the server's own files, and no trust would change that.
    powers.retain(|power| !workspace.private_folders().into_iter().any(|folder| is_within(power, folder)));
    if powers.is_empty() {
        return Vec::new();
    }
    let repository = Repository::around(&project.root, &workspace.home);
    if project.db.is_named {
        // The person named this config. If it lies outside the repository, they did not choose the repository's `.env`.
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

/// Whether a variable's value is a URL that leads to the place, or the whole of its host or path.
fn names(value: &str, place: &Power, base: &Path) -> bool {
    destinations(value, base).contains(place)
        || match place {
            Power::DatabaseHost(host) => value == host || value.rsplit_once(':').is_some_and(|(name, _)| name == host),
            Power::Path(file) => value.contains('/') && resolve_existing(&base.join(value)) == *file,
            _ => false,
        }
}
