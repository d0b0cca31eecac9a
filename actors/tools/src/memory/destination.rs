//! Which database keeps a project's memory, and whether a person or the repository chose it. All of it blocks.

use std::path::{Path, PathBuf};

use base::Result;
use base::origin::Origin;
use base::settings::{MEMORY_URL_VARIABLE, MemoryUrl, Project, Workspace};
use base::trust::{Grant, Power, Repository};
use base::variables::{Variables, is_personal};
use sql::Endpoint;

const SETTING: &str = "tools.memory.url";

/// Whether memory is surely in the SQLite file. This alone does not block.
pub fn is_local(project: &Project, origin: &Origin) -> bool {
    project.memory_url.is_none() && origin.variable(MEMORY_URL_VARIABLE).is_none_or(str::is_empty)
}

/// The project's PostgreSQL database in the environment of `origin`, unless it waits for trust. `None` is SQLite.
pub fn find(workspace: &Workspace, project: &Project, origin: &Origin) -> Result<Option<Endpoint>> {
    let Some(setting) = &project.memory_url else {
        let url = origin.variable(MEMORY_URL_VARIABLE).filter(|url| !url.is_empty());
        return url.map(|url| Endpoint::new(url, MEMORY_URL_VARIABLE, &origin.folder, origin)).transpose();
    };
    let variables = variables(setting, origin);
    let url = variables.expand(&setting.text).map_err(|error| error.hint(format!("{SETTING} needs it.")))?;
    // Only an empty default says that SQLite will do. A secret that CI withholds is empty too.
    if url.is_empty() && setting.text.ends_with(":-}") {
        return Ok(None);
    }
    let endpoint = Endpoint::new(&url, SETTING, &setting.base, origin)?;
    match untrusted(workspace, project, setting, &endpoint, origin) {
        Some(grant) => Err((&grant).into()),
        None => Ok(Some(endpoint)),
    }
}

/// What must be trusted before the project's memory is opened in the environment of `origin`.
pub fn waiting_for_trust(workspace: &Workspace, project: &Project, origin: &Origin) -> Option<Grant> {
    let setting = project.memory_url.as_ref()?;
    // A person's terminal may lack the password that their agents have.
    let url = variables(setting, origin).expand_what_is_set(&setting.text);
    untrusted(workspace, project, setting, &Endpoint::new(&url, SETTING, &setting.base, origin).ok()?, origin)
}

fn variables<'a>(setting: &MemoryUrl, origin: &'a Origin) -> Variables<'a> {
    let folders: Vec<&Path> = setting.env_folders.iter().map(PathBuf::as_path).collect();
    Variables::new(&origin.environment, &folders)
}

/// The grant that is missing, if the repository chose a place on another machine and no person has agreed to it.
fn untrusted(
    workspace: &Workspace,
    project: &Project,
    setting: &MemoryUrl,
    endpoint: &Endpoint,
    origin: &Origin,
) -> Option<Grant> {
    if endpoint.is_on_this_machine() {
        return None;
    }
    let (variables, recipient) = (variables(setting, origin), endpoint.recipient());
    let leads_there = |url: &str| {
        Endpoint::new(url, SETTING, &setting.base, origin).is_ok_and(|other| other.recipient() == recipient)
    };
    let repository = Repository::around(&project.root, &workspace.home);
    // The person named this config. If it lies outside the repository, they did not choose the repository's `.env`.
    let is_as_written = || leads_there(&variables.without_files().expand_what_is_set(&setting.text));
    if setting.is_named && (repository.holds(&setting.base) || is_as_written()) {
        return None;
    }
    let grant = repository.grant(Power::Memory(recipient.clone()));
    (!grant.is_given && !is_personal(&variables, leads_there)).then_some(grant)
}
