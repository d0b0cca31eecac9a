//! What `project_info` and `workspace_list_projects` both say of a project.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::settings::Project;
use base::toolset::Toolset;
use runtime::Call;
use schemars::JsonSchema;
use serde::Serialize;

use crate::door::door_of_project;
use crate::plain;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    description: String,
    root: String,
    stack: Vec<String>,
    enabled_tools: Vec<&'static str>,
    available_commands: Vec<String>,
    resources: BTreeMap<String, String>,
}

impl Outline {
    /// A line for each thing that the tool list does not tell.
    pub fn text(&self) -> String {
        [
            plain::listed("root", [&self.root]),
            plain::listed("description", Some(&self.description).filter(|text| !text.is_empty())),
            plain::listed("stack", &self.stack),
            plain::listed("commands", &self.available_commands),
            plain::listed("documents", self.resources.values()),
        ]
        .concat()
    }

    /// As the caller's connection sees `project`.
    pub fn of(call: &Call, project: &Arc<Project>) -> Self {
        let door = door_of_project(call, project.clone());
        let served = |toolset: &Toolset| serves(call, project, *toolset);
        let reported_name = |toolset| match toolset {
            Toolset::Fs => "filesystem",
            Toolset::Db => "database",
            other => other.key(),
        };
        Self {
            description: project.description.clone(),
            root: project.root.to_string_lossy().into(),
            stack: project.stack.clone(),
            enabled_tools: Toolset::SWITCHED.into_iter().filter(served).map(reported_name).collect(),
            available_commands: project.shell.commands.keys().filter(|_| served(&Toolset::Shell)).cloned().collect(),
            resources: project.resources.iter().map(|(name, path)| (name.clone(), door.show(path))).collect(),
        }
    }
}

pub fn serves(call: &Call, project: &Project, toolset: Toolset) -> bool {
    call.workspace.serves(project, toolset, &call.caller.origin)
}
