//! `workspace_list_projects` and `workspace_set_project`.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::Result;
use base::budget::json_chars;
use base::error::clip;
use base::paths::relative;
use base::settings::{Project, Workspace};
use base::work::Work;
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::ProjectActor;
use super::discovery::with_all_projects;
use super::outline::Outline;
use crate::plain;

/// How many are described where not all are.
const SHORT_PAGE: usize = 5;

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
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(described);
    type Owner = ProjectActor;
    type Reply = Vec<WorkspaceProject>;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<Self::Reply>> {
        Ok(Work::future(async move { Ok(self.page(&call, &*with_all_projects(&call).await?)) }))
    }
}

impl ListProjects {
    fn page(self, call: &Call, workspace: &Workspace) -> Vec<WorkspaceProject> {
        let (filter, offset) = (self.filter.unwrap_or_default().trim().to_lowercase(), self.offset.unwrap_or(0));
        let matches = |project: &Project| {
            let path = project.root.strip_prefix(&call.workspace.root).unwrap_or(&project.root).to_string_lossy();
            let texts = [&project.name, &*path, &project.description].into_iter();
            texts.chain(project.stack.iter().map(String::as_str)).any(|text| text.to_lowercase().contains(&filter))
        };
        let matching: Vec<_> =
            workspace.projects.iter().filter(|project| filter.is_empty() || matches(project)).collect();
        let rest = matching.get(offset..).unwrap_or_default();
        let (mut page, mut used) = (Vec::new(), 1);
        for project in rest.iter().take(if call.compact { SHORT_PAGE } else { usize::MAX }) {
            let outline = Outline::of(call, project);
            let item = WorkspaceProject { name: project.name.clone(), outline, broken: project.broken.clone() };
            used += json_chars(&item) + 1;
            if used > call.budget && !page.is_empty() {
                break;
            }
            page.push(item);
        }
        if page.len() < rest.len() {
            // Whoever asks for so many is looking for a name.
            page.truncate(SHORT_PAGE);
            let (next, total, names) = (offset + page.len(), matching.len(), names(call, &rest[page.len()..]));
            call.notice(format!(
                "Truncated after {next} of {total} projects. Pass offset={next}, or a `filter`. The others:\n{names}"
            ));
        }
        page
    }
}

/// As many as fit, by the folder that holds them.
fn names(call: &Call, projects: &[&Arc<Project>]) -> String {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for project in projects {
        let folder = relative(project.root.parent().unwrap_or(&project.root), &call.workspace.root);
        folders.entry(folder).or_default().push(&project.name);
    }
    let names: String =
        folders.into_iter().map(|(folder, names)| plain::listed(&format!("in {folder}"), names)).collect();
    clip(&names, call.budget / 4).into_owned()
}

fn described(page: Vec<WorkspaceProject>) -> Result<Output> {
    let text = |WorkspaceProject { name, outline, broken }| {
        format!("project {name}\n{}{}", outline.text(), plain::listed("broken", broken))
    };
    Ok(Output::plain(page.into_iter().map(text).collect(), "No projects."))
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
