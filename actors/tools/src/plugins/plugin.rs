//! A loaded plugin: what it declared, and the process that serves its calls now.

use std::sync::Arc;
use std::time::Duration;

use base::error::Context;
use base::settings::Plugins;
use base::{Error, Result};
use rmcp::model::{CallToolRequestParams, CallToolResult, RequestMetaObject, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::process::{Failure, Process, Starter};
use super::source::Kind;

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PluginSummary")]
pub struct Summary {
    pub name: String,
    pub version: String,
    pub description: String,
    pub tool_count: usize,
}

pub struct Plugin {
    pub summary: Summary,
    starter: Starter,
    /// Empty after a crash or a timeout. The next call starts another, so a broken plugin never spins.
    process: Mutex<Option<Arc<Process>>>,
}

impl Plugin {
    pub async fn load(starter: Starter) -> Result<(Arc<Self>, Vec<Tool>)> {
        let limit = starter.project.plugins.timeout;
        let loading = async {
            let process = starter.start().await?;
            let tools = process.peer().list_all_tools().await.context("it cannot list its tools")?;
            Ok::<_, Error>((process, tools))
        };
        let (process, tools) = timeout(limit, loading).await.map_err(|_| too_slow("it did not load", limit))??;
        let declared = process.peer().peer_info().and_then(|info| info.server_info.clone()).unwrap_or_default();
        let source = &starter.source;
        let name = if source.kind == Kind::Executable { source.stem().into() } else { declared.name };
        if name != source.stem() {
            tracing::warn!("The plugin {} calls itself `{name}`, unlike its file", source.path.display());
        }
        let description = declared.description.unwrap_or_default();
        let summary = Summary { name, version: declared.version, description, tool_count: tools.len() };
        Ok((Arc::new(Self { summary, starter, process: Mutex::new(Some(Arc::new(process))) }), tools))
    }

    /// The settings that it was loaded under.
    pub fn settings(&self) -> &Plugins {
        &self.starter.project.plugins
    }

    pub async fn call(&self, params: CallToolRequestParams, meta: RequestMetaObject) -> Result<CallToolResult> {
        let (name, limit) = (&self.summary.name, self.settings().timeout);
        let process = timeout(limit, self.running()).await.unwrap_or_else(|_| Err(too_slow("it did not load", limit)));
        let process = process.context(format_args!("The plugin `{name}` cannot be restarted"))?;
        let error = match timeout(limit, process.call(params, meta)).await {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(Failure::Refused(message))) => return Err(Error::failed(message)),
            Ok(Err(Failure::Crashed(code))) => {
                Error::failed(format!("The plugin `{name}` crashed: it exited with code {code}"))
            }
            Err(_) => too_slow(&format!("The plugin `{name}` timed out: it did not answer"), limit),
        };
        // It ends once the other calls under way have let go of it too.
        self.process.lock().await.take_if(|current| Arc::ptr_eq(current, &process));
        Err(error.hint("The next call restarts it."))
    }

    /// Waits until its tools may have changed, and lists them. `None` if it is not running or does not answer.
    pub async fn next_tools(&self) -> Option<Vec<Tool>> {
        self.starter.tools_changed.notified().await;
        let peer = self.process.lock().await.as_ref()?.peer().clone();
        let listed = timeout(self.settings().timeout, peer.list_all_tools()).await.ok().and_then(Result::ok);
        if listed.is_none() {
            tracing::warn!("The plugin `{}` keeps its old tools, since it does not list the new", self.summary.name);
        }
        listed
    }

    async fn running(&self) -> Result<Arc<Process>> {
        let mut current = self.process.lock().await;
        match current.take().filter(|process| process.is_alive()) {
            Some(process) => Ok(current.insert(process).clone()),
            None => {
                let process = current.insert(Arc::new(self.starter.start().await?));
                // It has forgotten whatever changed its tools before.
                self.starter.tools_changed.notify_one();
                Ok(process.clone())
            }
        }
    }
}

fn too_slow(what: &str, limit: Duration) -> Error {
    Error::failed(format!("{what} within {} s (tools.plugins.timeout)", limit.as_secs()))
}
