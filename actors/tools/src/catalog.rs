//! The one tool table.

use std::sync::Arc;

use base::Result;
use base::secrets::Vault;
use base::settings::Workspace;
use runtime::Server;
use runtime::catalog::Catalog;
use runtime::entry::Entry;

use crate::{auth, code, db, directories, fs, git, hooks, memory, overview, plugins, project, shell, short_list, tree};

/// Every built-in tool, as a server of a project has it.
pub fn entries() -> Vec<Entry> {
    [
        fs::tools(),
        tree::tools(),
        code::tools(),
        shell::tools(),
        git::tools(),
        db::tools(),
        project::tools(),
        auth::tools(),
        memory::tools(),
        directories::tools(),
        overview::tools(),
        hooks::tools(),
    ]
    .into_iter()
    .flatten()
    .map(|entry| Entry { short_listing: short_list::of(&entry), ..entry })
    .collect()
}

/// A server with every tool.
pub async fn start(workspace: Workspace, vault: Arc<Vault>) -> Result<Server> {
    checkout::write::sweep(&workspace);
    let mut entries = entries();
    if !workspace.is_project {
        entries.iter_mut().for_each(memory::require_project);
    }
    let built_in = entries.into_iter().map(Arc::new).collect();
    let catalog = Catalog { built_in, added: Box::new(plugins::Plugins) };
    let server = Server::start(workspace, vault, catalog, checkout::journal::owning_agents_anywhere).await?;
    if server.workspace().shared {
        fs::follow_from_first_agent(&server);
    }
    Ok(server)
}
