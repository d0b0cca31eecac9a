//! What waits for `better-mcp trust`, of the settings and of the databases that they lead to.

use std::sync::Arc;

use base::origin::Origin;
use base::settings::{Project, Workspace};
use base::toolset::Toolset;
use base::trust::Grant;

use crate::{db, memory};

/// All that waits for a caller from `origin`, with the databases that these projects have in its environment. It
/// blocks.
pub fn waiting_for_trust<'a>(
    workspace: &Workspace,
    projects: impl IntoIterator<Item = &'a Arc<Project>>,
    origin: &Origin,
) -> Vec<Grant> {
    let mut grants: Vec<_> = workspace.waiting().cloned().collect();
    for project in projects.into_iter().filter(|project| project.broken.is_none()) {
        let serves = |toolset| workspace.serves(project, toolset, origin);
        let of_db = serves(Toolset::Db).then(|| db::waiting_for_trust(workspace, project, origin));
        let of_memory = serves(Toolset::Memory).then(|| memory::waiting_for_trust(workspace, project, origin));
        for grant in of_db.into_iter().flatten().chain(of_memory.flatten()) {
            if !grants.contains(&grant) {
                grants.push(grant);
            }
        }
    }
    grants
}
