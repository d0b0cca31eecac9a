//! A plugin's tool as a row of the tool table.

use std::sync::{Arc, LazyLock};

use base::error::Context;
use base::settings::Project;
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, ErrorKind, Result};
use base64::Engine;
use checkout::read::picture::{self, Picture};
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, Tool};
use runtime::Call;
use runtime::agent::Audience;
use runtime::entry::{Entry, Invocation, ShortListing, Signature};
use runtime::reload::Freshness;
use runtime::reply::{Block, Output};
use runtime::schema::Object;
use runtime::tool::{Effect, Plan};
use serde_json::{Value, json};

use super::plugin::Plugin;
use super::schema;

pub const PREFIX: &str = "plugin_";
const MAX_NAME_CHARS: usize = 60;
/// The key under a call's `_meta` that tells the plugin about the project.
const CONTEXT_KEY: &str = "better-mcp/context";

/// Looks for a tool by its name among the plugins of the call's project.
pub type FindEntry = fn(Call, String) -> Work<Option<Arc<Entry>>>;

struct PluginTool {
    plugin: Arc<Plugin>,
    /// The tool's name inside the plugin, and outside it.
    own_name: String,
    public_name: String,
    find: FindEntry,
}

pub fn entry(plugin: &Arc<Plugin>, declared: Tool, find: FindEntry) -> Entry {
    let public_name = public_name(&plugin.summary.name, &declared.name);
    let hints = declared.annotations.unwrap_or_default();
    let read_only = hints.read_only_hint == Some(true);
    let description = declared.description.unwrap_or_default().into_owned();
    let signature = move || Signature { description, arguments: Arc::new(schema::plain(&declared.input_schema)) };
    let target = Arc::new(PluginTool { plugin: plugin.clone(), own_name: declared.name.into(), public_name, find });
    Entry {
        name: target.public_name.clone().into(),
        toolset: Toolset::Plugins,
        audience: Audience::Agents,
        worst_effect: if read_only { Effect::Reads } else { Effect::Ungated },
        destructive: !read_only && hints.destructive_hint != Some(false),
        personal: false,
        keeps_null: true,
        freshness: Freshness::Config,
        workspace_wide: false,
        path_arguments: &[],
        id_route: None,
        outlives_worktree: false,
        short_listing: ShortListing::Without(&[]),
        signature: LazyLock::new(Box::new(signature)),
        reply_schema: || json!({}),
        lacks: |_, _| None,
        effect: if read_only { |_, _| Effect::Reads } else { |_, _| Effect::Ungated },
        render_failure: |error| error.message.clone(),
        parse: Box::new(move |arguments| Ok(Box::new(PluginCall { target: target.clone(), arguments }))),
    }
}

/// A name that every client accepts. One that is too long ends in a digest, to stay unique and stable.
fn public_name(plugin: &str, tool: &str) -> String {
    let full = format!("{PREFIX}{plugin}_{tool}");
    let name = full.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if name.len() <= MAX_NAME_CHARS && full.is_ascii() {
        return name;
    }
    let digest = xxhash_rust::xxh3::xxh3_64(full.as_bytes()) as u32;
    format!("{}_{digest:08x}", &name[..name.len().min(MAX_NAME_CHARS - 9)])
}

struct PluginCall {
    target: Arc<PluginTool>,
    arguments: Object,
}

impl Invocation for PluginCall {
    fn route(&self) -> Option<&str> {
        None
    }

    fn plan(self: Box<Self>, _: Call) -> Work<(Box<dyn Invocation>, Plan<Output>)> {
        Work::done((self, Plan::Free))
    }

    fn run(self: Box<Self>, call: Call) -> Work<Output> {
        let Self { target, arguments } = *self;
        Work::future(async move {
            if *target.plugin.settings() != call.project.plugins {
                return (own_entry(&target, &call).await?.parse)(arguments)?.run(call).await;
            }
            let params = CallToolRequestParams::new(target.own_name.clone()).with_arguments(arguments);
            let meta = Object::from_iter([(CONTEXT_KEY.into(), context(&call.project))]);
            let result = target.plugin.call(params, meta.into()).await?;
            if result.content.iter().any(|content| content.as_image().is_some()) {
                return call.clone().heavy(move || output(&call, result)).await;
            }
            output(&call, result)
        })
    }
}

/// The tool of the same name among the plugins of the call's project, which has another folder or allowlist.
async fn own_entry(target: &PluginTool, call: &Call) -> Result<Arc<Entry>> {
    let name = &target.public_name;
    let Some(entry) = (target.find)(call.clone(), name.clone()).await? else {
        let holder = call.workspace.projects.iter().find(|project| project.plugins == *target.plugin.settings());
        let holder = holder.map_or("", |project| &project.name);
        return Err(Error::denied(format!("{name} is not among the plugins of project `{}`", call.project.name))
            .hint(format!("Pass `project`: `{holder}`.")));
    };
    runtime::catalog::check_served(&entry, &call.workspace, &call.project, &call.caller)?;
    Ok(entry)
}

/// Leaves out the database URL, command lines and their variables, any of which may hold a secret.
fn context(project: &Project) -> Value {
    let Project { name, files, db, shell, plugins, .. } = project;
    let settings = |toolset| match toolset {
        Toolset::Fs => {
            let allowed_paths: Vec<_> = files.allowed_paths.iter().map(|path| path.to_string_lossy()).collect();
            json!({"allowedPaths": allowed_paths, "maxFileSize": files.max_file_size})
        }
        Toolset::Db => json!({"readOnly": db.read_only, "schemas": db.schemas, "maxRows": db.max_rows}),
        Toolset::Shell => json!({"commands": Vec::from_iter(shell.commands.keys()), "allowRaw": shell.allow_raw}),
        Toolset::Git => json!({"enabled": true, "maxCommits": project.max_commits}),
        Toolset::Plugins => json!({
            "dir": plugins.dir.to_string_lossy(),
            "allowlist": plugins.allowlist,
            "timeout": plugins.timeout.as_secs(),
        }),
        _ => json!({"enabled": true}),
    };
    let tools: Object = project.toolsets.iter().map(|toolset| (toolset.key().into(), settings(*toolset))).collect();
    let resources: Object =
        project.resources.iter().map(|(name, path)| (name.clone(), path.to_string_lossy().into())).collect();
    json!({
        "project": name,
        "config": {
            "project": name,
            "name": project.title,
            "root": project.root.to_string_lossy(),
            "description": project.description,
            "stack": project.stack,
            "tools": tools,
            "resources": resources,
        },
    })
}

fn output(call: &Call, result: CallToolResult) -> Result<Output> {
    let mut blocks = Vec::new();
    for mut content in result.content {
        fit_image(call, &mut content);
        blocks.push(match content.as_text() {
            Some(text) => Block::Text(text.text.clone()),
            None => Block::Foreign(serde_json::to_value(content).context("Cannot encode the plugin's answer")?),
        });
    }
    let is_new = |value: &Value| !blocks.iter().any(|block| matches!(block, Block::Text(text) if repeats(text, value)));
    let structured = result.structured_content.filter(is_new);
    blocks.extend(structured.map(|value| Block::Text(value.to_string())));
    Ok(Output { blocks, failure: (result.is_error == Some(true)).then_some(ErrorKind::Failed), ..Output::default() })
}

/// A PNG, JPEG, GIF or WebP is held to the limits of `fs_read`, and a broken one gives way to the reason.
fn fit_image(call: &Call, content: &mut ContentBlock) {
    let ContentBlock::Image(image) = content else { return };
    let bytes = base64::engine::general_purpose::STANDARD.decode(&image.data).unwrap_or_default();
    match picture::format_of(&bytes).map(|format| Picture::fit("content", &bytes, format, &call.cancel, &call.notices))
    {
        Some(Ok(picture)) => (image.data, image.mime_type) = (picture.base64, picture.mime_type.into()),
        Some(Err(error)) => *content = ContentBlock::text(format!("An image was left out: {}", error.message)),
        None => {}
    }
}

/// Python's SDK wraps a result that is no object as `{"result": …}`, and gives it bare in the text.
fn repeats(text: &str, structured: &Value) -> bool {
    let parsed = serde_json::from_str::<Value>(text).ok();
    let wrapped = structured.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.get("result"));
    [structured].into_iter().chain(wrapped).any(|value| parsed.as_ref() == Some(value) || value == text)
}
