//! `project_info`: what an agent needs to get its bearings.

use std::collections::BTreeMap;

use base::toolset::Toolset;
use base::work::Work;
use base::{ErrorKind, Result};
use checkout::tree::{IndexState, Totals};
use runtime::Call;
use runtime::reload::Freshness;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::actor::ProjectActor;
use super::outline::{Outline, serves};
use crate::{memory, plain, plugins, tree, waiting_for_trust};

/// Get the project's stack, size, commands, documents and open tasks.
#[derive(Deserialize, JsonSchema)]
pub struct Info {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectInfo {
    project: String,
    name: String,
    #[serde(flatten)]
    outline: Outline,
    #[serde(flatten)]
    size: Size,
    has_config: BTreeMap<String, bool>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    command_descriptions: BTreeMap<String, String>,
    /// Detected commands that stay out until the config names them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    withheld_commands: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plugins: Option<Vec<plugins::Summary>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory: Option<memory::Overview>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Size {
    directory_count: u64,
    file_count: u64,
    total_size_bytes: u64,
    index: IndexState,
}

impl Tool for Info {
    const NAME: &str = "project_info";
    const FRESHNESS: Freshness = Freshness::Names;
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(ProjectInfo::plain);
    type Owner = ProjectActor;
    type Reply = ProjectInfo;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<ProjectInfo>> {
        Ok(Work::future(async move {
            let project = &call.project;
            let (size, plugins, memory) = tokio::join!(size(&call), loaded_plugins(&call), remembered(&call));
            let shell = serves(&call, project, Toolset::Shell).then_some(&project.shell);
            let withheld_commands = shell.map(|shell| shell.withheld.clone()).unwrap_or_default();
            if !withheld_commands.is_empty() {
                call.notice("withheldCommands look risky, and run only once better-mcp.json names them.");
            }
            project.manifest_problems.iter().for_each(|problem| call.notice(problem));
            let asking = call.clone();
            let waiting = move || Ok(waiting_for_trust(&asking.workspace, [&asking.project], &asking.caller.origin));
            for grant in Work::blocking_unless(!serves(&call, project, Toolset::Db), waiting).await? {
                call.notice(grant.to_string());
            }
            let commands = shell.into_iter().flat_map(|shell| &shell.commands);
            Ok(ProjectInfo {
                project: project.name.clone(),
                name: project.title.clone(),
                outline: Outline::of(&call, project),
                size: size?,
                has_config: project.has_config.clone(),
                command_descriptions: commands
                    .filter_map(|(name, command)| Some((name.clone(), command.description.clone()?)))
                    .collect(),
                withheld_commands,
                plugins,
                memory,
            })
        }))
    }
}

impl ProjectInfo {
    fn plain(self) -> Result<Output> {
        let described = self.command_descriptions.iter().map(|(name, description)| format!("{name}: {description}"));
        let plugins = self.plugins.filter(|plugins| !plugins.is_empty());
        let text = [
            format!("project {}, {} files\n", self.project, self.size.file_count),
            self.outline.text(),
            plain::lines(described),
            plain::listed("withheldCommands", self.withheld_commands),
            plain::lines(plugins.map(|plugins| format!("plugins: {}", json!(plugins)))),
            plain::lines(self.memory.map(|memory| format!("memory: {}", memory::lean(json!(memory))))),
        ];
        Ok(Output::plain(text.concat(), ""))
    }
}

/// Counts the part of the project that `allowedPaths` admits.
async fn size(call: &Call) -> Result<Size> {
    let (Totals { files, folders, bytes, .. }, index) = match tree::summary(call, &call.project.root).await {
        Err(error) if error.kind == ErrorKind::Denied => (Totals::default(), IndexState::Off),
        summary => summary?,
    };
    Ok(Size { directory_count: folders, file_count: files, total_size_bytes: bytes, index })
}

async fn loaded_plugins(call: &Call) -> Option<Vec<plugins::Summary>> {
    if !serves(call, &call.project, Toolset::Plugins) {
        return None;
    }
    Some(plugins::report(&call.server, &call.project).await.plugins)
}

async fn remembered(call: &Call) -> Option<memory::Overview> {
    if !serves(call, &call.project, Toolset::Memory) {
        return None;
    }
    memory::overview(call).await.inspect_err(|error| call.notice(format!("Memory cannot be read: {error}"))).ok()?
}
