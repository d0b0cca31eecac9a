//! `call`: one tool call from a terminal or a script.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use base::error::{Context, clip};
use base::secrets::Vault;
use base::settings::Workspace;
use base::{Error, Result};
use clap::Args;
use runtime::agent::Audience;
use runtime::call::Request;
use runtime::reply::{Block, Output};
use runtime::schema::Object;
use serde_json::{Value, json};

use super::run::serve_privately;
use super::target::Target;
use super::terminal::{complain, say};
use crate::daemon::control;
use crate::daemon::endpoint::Endpoint;
use crate::daemon::host::{Host, Startup, call_once};
use crate::daemon::protocol::Purpose;
use crate::lifecycle::on_one_thread;

/// The call waits for the whole job, since no server remains through which to follow it later.
const WHOLE_JOB: Duration = Duration::from_secs(86_400);

#[derive(Args)]
pub struct Call {
    /// The tool, such as project_info or fs_search; without one, lists the tools and their arguments
    tool: Option<String>,
    /// Its arguments, as key=value pairs or one JSON object
    arguments: Vec<String>,
    #[command(flatten)]
    target: Target,
}

impl Call {
    pub fn run(self, vault: Arc<Vault>) -> Result<()> {
        let Some(tool) = self.tool else {
            list_tools();
            return Ok(());
        };
        let arguments = parse_arguments(&self.arguments)?;
        show(call_tool(&self.target, vault, Audience::Programs, tool, arguments)?)
    }
}

/// Uses the shared server if it runs, or with `--workspace` starts it; otherwise serves the call itself.
pub fn call_tool(
    target: &Target,
    vault: Arc<Vault>,
    audience: Audience,
    tool: String,
    arguments: Object,
) -> Result<Output> {
    let source = target.source()?;
    let origin = source.agent_origin()?;
    let agent = origin.agent_name().filter(|_| audience != Audience::Person).map(String::from);
    on_one_thread(async {
        let mut endpoint = Endpoint::of(&source)?;
        endpoint.follow_running_server();
        endpoint.await_repair();
        let in_workspace = source.workspace || !source.is_narrower_than(&endpoint.own_source.workspace_root()?);
        if in_workspace {
            let (origin, agent, tool, arguments) = (origin.clone(), agent.clone(), tool.clone(), arguments.clone());
            let purpose = Purpose::Call { origin, audience, agent, tool, arguments };
            if source.workspace && !endpoint.lacks_room() {
                return Ok(control::ask_or_start(&endpoint, &purpose).await?.answer);
            } else if let Some(output) = control::ask(&endpoint.socket(), &purpose).await? {
                return Ok(output);
            }
        }
        let source = if in_workspace { endpoint.own_source } else { source };
        let mut workspace = source.load()?;
        for_one_call(&mut workspace);
        let host =
            Host::start(Startup { source, workspace, read_from: None, vault, adjust: for_one_call }, None).await?;
        let mut output = Err(Error::cancelled());
        serve_privately(&host, async {
            output = call_once(&host.server, origin, audience, agent, Request::new(tool, arguments)).await;
            Ok(())
        })
        .await?;
        output
    })
}

/// Calls a tool as the person at this terminal.
pub fn operate(target: &Target, vault: Arc<Vault>, operation: &str, arguments: Value) -> Result<Output> {
    let arguments = serde_json::from_value(arguments).context("The arguments are no object")?;
    call_tool(target, vault, Audience::Person, operation.into(), arguments)
}

fn for_one_call(workspace: &mut Workspace) {
    workspace.shared = false;
    workspace.projects.iter_mut().for_each(|project| Arc::make_mut(project).shell.wait = WHOLE_JOB);
}

fn list_tools() {
    for entry in tools::entries().into_iter().filter(|entry| entry.audience == Audience::Agents) {
        let schema = &entry.signature.arguments;
        let is_required = |name: &str| {
            schema.get("required").and_then(Value::as_array).is_some_and(|names| names.contains(&name.into()))
        };
        let names = schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Object::keys);
        let arguments: String =
            names.map(|name| if is_required(name) { format!(" {name}=") } else { format!(" [{name}=]") }).collect();
        say(format_args!("{}{arguments}\n    {}", entry.name, entry.signature.description));
    }
}

/// Values stay text; the call path decodes those that the tool takes as numbers, booleans or arrays.
fn parse_arguments(words: &[String]) -> Result<Object> {
    let mut arguments = Object::new();
    for word in words {
        if word.trim_start().starts_with('{') {
            let object: Object = serde_json::from_str(word)
                .map_err(|error| Error::invalid(format!("The arguments are not valid JSON: {error}")))?;
            arguments.extend(object);
        } else {
            let missing = || Error::invalid(format!("`{}` is neither key=value nor a JSON object", clip(word, 80)));
            let (key, value) = word.split_once('=').ok_or_else(missing)?;
            arguments.insert(key.into(), value.into());
        }
    }
    Ok(arguments)
}

/// The result goes to standard output, indented for a person; notices go to standard error.
fn show(output: Output) -> Result<()> {
    if let Some(kind) = output.failure {
        return Err(Error::new(kind, output.body()));
    }
    for (position, block) in output.blocks.into_iter().enumerate() {
        match block {
            Block::Text(notice) if position > 0 => complain(notice),
            Block::Text(text) if std::io::stdout().is_terminal() => match serde_json::from_str::<Value>(&text) {
                Ok(result) => say(format_args!("{result:#}")),
                Err(_) => say(text),
            },
            Block::Text(text) => say(text),
            Block::Image { base64, mime_type } => say(json!({"type": "image", "mimeType": mime_type, "data": base64})),
            Block::Foreign(block) => say(block),
        }
    }
    Ok(())
}
