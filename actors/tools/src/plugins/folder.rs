//! The plugins of one folder as it was at one moment. Each loads by itself, so that none waits for another.

use std::sync::Arc;
use std::time::Duration;

use base::error::clip;
use base::settings::{Plugins, Project};
use base::toolset::Toolset;
use rmcp::model::Tool;
use runtime::ServerState;
use runtime::entry::Entry;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::plugin::{Plugin, Summary};
use super::process::Starter;
use super::source::{Contents, Source};
use super::tool::{self, FindEntry};
use crate::children::Children;

/// How long a list waits for slow plugins. Those that come later are announced.
const PATIENCE: Duration = Duration::from_secs(5);
/// Keeps a plugin that announces a change whenever it is asked for its tools from spinning.
const FALSE_ALARM_PAUSE: Duration = Duration::from_millis(200);

pub struct Folder {
    pub settings: Plugins,
    /// Also the files that the allowlist leaves out, since a plugin may import them.
    pub contents: Contents,
    slots: watch::Receiver<Vec<Slot>>,
    patient_until: Instant,
    _loading: DropGuard,
}

struct Slot {
    file: String,
    /// `None` while it loads.
    outcome: Option<Result<Loaded, String>>,
}

struct Loaded {
    summary: Summary,
    entries: Vec<Arc<Entry>>,
}

#[derive(Default)]
pub struct Report {
    pub plugins: Vec<Summary>,
    /// Why a file was skipped, or a tool left out.
    pub problems: Vec<String>,
}

pub fn has_plugins(project: &Project) -> bool {
    project.toolsets.contains(&Toolset::Plugins) && project.broken.is_none()
}

impl Folder {
    pub fn load(
        project: &Arc<Project>,
        contents: Contents,
        server: &ServerState,
        children: &Children,
        find: FindEntry,
    ) -> Self {
        let settings = project.plugins.clone();
        let allowlist = &settings.allowlist;
        let is_allowed = |source: &&Source| allowlist.is_empty() || allowlist.iter().any(|name| name == source.stem());
        let sources = contents.sources.iter().filter(is_allowed);
        let slot = |source: &Source| Slot { file: source.path.display().to_string(), outcome: None };
        let (filling, slots) = watch::channel(sources.clone().map(slot).collect::<Vec<_>>());
        let (patient_until, loading) = (Instant::now() + PATIENCE, CancellationToken::new());
        for (index, source) in sources.enumerate() {
            let starter = Starter {
                source: source.clone(),
                project: project.clone(),
                server: server.clone(),
                stop: children.stop.clone(),
                tasks: children.tasks.clone(),
                tools_changed: Arc::default(),
            };
            let filling = filling.clone();
            let fill = move |outcome| filling.send_modify(|slots| slots[index].outcome = Some(outcome));
            tokio::spawn(loading.clone().run_until_cancelled_owned(keep_loaded(starter, find, patient_until, fill)));
        }
        Self { settings, contents, slots, patient_until, _loading: loading.drop_guard() }
    }

    /// Waits until every plugin has loaded or failed.
    pub async fn until_loaded(&self) {
        _ = self.slots.clone().wait_for(|slots| have_all_loaded(slots)).await;
    }

    pub async fn until_loaded_or_overdue(&self) {
        _ = tokio::time::timeout_at(self.patient_until, self.until_loaded()).await;
    }

    pub fn entries(&self) -> Vec<Arc<Entry>> {
        entries(&self.slots.borrow()).cloned().collect()
    }

    /// The tool of this name, as soon as its plugin has loaded.
    pub async fn entry(&self, name: &str) -> Option<Arc<Entry>> {
        let find = |slots: &[Slot]| entries(slots).find(|entry| entry.name == name).cloned();
        find(&self.slots.clone().wait_for(|slots| find(slots).is_some() || have_all_loaded(slots)).await.ok()?)
    }

    pub fn report(&self) -> Report {
        let (mut report, mut names) = (Report::default(), std::collections::HashSet::new());
        for Slot { file, outcome } in &*self.slots.borrow() {
            match outcome {
                None => report.problems.push(format!("The plugin {file} is still loading")),
                Some(Err(problem)) => report.problems.push(problem.clone()),
                Some(Ok(Loaded { summary, entries })) => {
                    report.plugins.push(summary.clone());
                    let repeated = entries.iter().filter(|entry| !names.insert(entry.name.clone()));
                    report.problems.extend(
                        repeated.map(|entry| format!("A tool of {file} is left out: `{}` is taken", entry.name)),
                    );
                }
            }
        }
        report
    }
}

/// Loads one plugin, and then follows its tools. `fill` puts each outcome in its slot.
async fn keep_loaded(starter: Starter, find: FindEntry, patient_until: Instant, fill: impl Fn(Result<Loaded, String>)) {
    let (path, server) = (starter.source.path.clone(), starter.server.clone());
    let (plugin, mut tools) = match Plugin::load(starter).await {
        Ok(loaded) => loaded,
        Err(error) => {
            let problem = format!("The plugin {} was skipped: {}", path.display(), clip(&error.message, 1000));
            tracing::warn!("{problem}");
            return fill(Err(problem));
        }
    };
    let mut is_news = Instant::now() >= patient_until;
    loop {
        let entries = tools.iter().map(|declared| Arc::new(tool::entry(&plugin, declared.clone(), find))).collect();
        fill(Ok(Loaded { summary: Summary { tool_count: tools.len(), ..plugin.summary.clone() }, entries }));
        if is_news {
            server.announce_tools_changed();
        }
        (tools, is_news) = (other_tools(&plugin, &tools).await, true);
    }
}

/// Waits until the plugin has tools other than these.
async fn other_tools(plugin: &Plugin, known: &[Tool]) -> Vec<Tool> {
    loop {
        match plugin.next_tools().await {
            Some(tools) if tools != known => return tools,
            _ => tokio::time::sleep(FALSE_ALARM_PAUSE).await,
        }
    }
}

fn have_all_loaded(slots: &[Slot]) -> bool {
    slots.iter().all(|slot| slot.outcome.is_some())
}

fn entries(slots: &[Slot]) -> impl Iterator<Item = &Arc<Entry>> {
    slots.iter().filter_map(|slot| slot.outcome.as_ref()?.as_ref().ok()).flat_map(|loaded| &loaded.entries)
}
