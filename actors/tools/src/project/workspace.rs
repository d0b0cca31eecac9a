//! `workspace_list_projects` and `workspace_set_project`.

use base::Result;
use base::budget::json_chars;
use base::settings::Project;
use base::work::Work;
use runtime::Call;
use runtime::reload::Freshness;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::ProjectActor;
use super::outline::Outline;

/// List the workspace's projects.
#[derive(Deserialize, JsonSchema)]
pub struct ListProjects {
    /// Part of a name, path, stack or description.
    filter: Option<String>,
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct WorkspaceProject {
    name: String,
    #[serde(flatten)]
    outline: Outline,
    /// Why no call can work in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    broken: Option<String>,
}

impl Tool for ListProjects {
    const NAME: &str = "workspace_list_projects";
    const WORKSPACE_WIDE: bool = true;
    const FRESHNESS: Freshness = Freshness::Projects;
    const EFFECT: Effect = Effect::Reads;
    type Owner = ProjectActor;
    type Reply = Vec<WorkspaceProject>;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<Self::Reply>> {
        Ok(Work::future(async move { Ok(self.page(&call)) }))
    }
}

impl ListProjects {
    fn page(self, call: &Call) -> Vec<WorkspaceProject> {
        let (filter, offset) = (self.filter.unwrap_or_default().trim().to_lowercase(), self.offset.unwrap_or(0));
        let matches = |project: &Project| {
            let path = project.root.strip_prefix(&call.workspace.root).unwrap_or(&project.root).to_string_lossy();
            let texts = [&project.name, &*path, &project.description].into_iter();
            texts.chain(project.stack.iter().map(String::as_str)).any(|text| text.to_lowercase().contains(&filter))
        };
        let matching: Vec<_> =
            call.workspace.projects.iter().filter(|project| filter.is_empty() || matches(project)).collect();
        let (mut page, mut used) = (Vec::new(), 1);
        for project in matching.iter().skip(offset) {
            let outline = Outline::of(call, project);
            let item = WorkspaceProject { name: project.name.clone(), outline, broken: project.broken.clone() };
            used += json_chars(&item) + 1;
            if used > call.budget && !page.is_empty() {
                let (next, total) = (offset + page.len(), matching.len());
                call.notice(format!("Truncated after {next} of {total} projects. Pass offset={next}, or a `filter`."));
                break;
            }
            page.push(item);
        }
        page
    }
}

/// Choose the project for your calls that name none.
#[derive(Deserialize, JsonSchema)]
pub struct SetProject {
    name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActiveProject {
    active_project: String,
}

impl Tool for SetProject {
    const NAME: &str = "workspace_set_project";
    const WORKSPACE_WIDE: bool = true;
    /// It changes only what the caller's own calls mean, so it stays under `--read-only`.
    const EFFECT: Effect = Effect::Reads;
    const PERSONAL: bool = true;
    type Owner = ProjectActor;
    type Reply = ActiveProject;

    fn route(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<ActiveProject>> {
        let project = call.workspace.project(&self.name)?;
        call.agent.check_known()?;
        call.agent.choose_project(&project.name);
        if let Some(problem) = &project.broken {
            call.notice(format!("This project is unusable: {problem}"));
        }
        Ok(Work::done(ActiveProject { active_project: project.name.clone() }))
    }
}
