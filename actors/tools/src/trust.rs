//! What waits for `better-mcp trust`, of the settings and of the databases that they lead to.

use std::sync::Arc;

use base::origin::Origin;
use base::settings::{Project, Workspace};
use base::toolset::Toolset;
use base::trust::Grant;

use crate::db;

/// All that waits for a caller from `origin`, with the databases that these projects have in its environment. It
/// blocks.
pub fn waiting_for_trust<'a>(
    workspace: &Workspace,
    projects: impl IntoIterator<Item = &'a Arc<Project>>,
    origin: &Origin,
) -> Vec<Grant> {
    let mut grants: Vec<_> = workspace.waiting().cloned().collect();
    for project in projects {
        if project.broken.is_some() || !workspace.serves(project, Toolset::Db, origin) {
            continue;
        }
        for grant in db::waiting_for_trust(workspace, project, origin) {
            if !grants.contains(&grant) {
                grants.push(grant);
            }
        }
    }
    grants
}
