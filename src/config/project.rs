//! One project's settings: what its config says, with detection and the defaults filling the rest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::name_rules::NameRules;
use base::settings::{Command, Db, Files, Plugins, Project, Shell};
use base::toolset::Toolset;

use super::detection::commands::{self, Detected};
use super::detection::folder::Folder;
use super::detection::managers::FoldersAbove;
use super::detection::written::Written;
use super::detection::{route, stack};
use super::format;
use super::layer::{Layer, is_database_url};

pub const DATABASE_VARIABLE: &str = "DATABASE_URL";
/// The `db.url` of a project without a config.
pub const DETECTED_URL: &str = "${DATABASE_URL}";

/// What the config says of a project.
#[derive(Default)]
pub struct Stated {
    pub name: Option<String>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub stack: Option<Vec<String>>,
    pub resources: Option<BTreeMap<String, PathBuf>>,
    /// `None` when no config file has settings for the project.
    pub layer: Option<Layer>,
    /// Whether the project's own commands count beside those of the layer, which were written for the root.
    pub keeps_own_commands: bool,
}

/// What a project takes from where it lies.
pub struct Surroundings<'a> {
    pub workspace_root: &'a Path,
    /// What its file tools reach unless the config says.
    pub reach: &'a Path,
    /// The value of [`DATABASE_VARIABLE`], for a project without a config.
    pub database_url: Option<&'a str>,
    /// Whether agents with environments of their own will attach.
    pub shared: bool,
}

pub fn build(folder: &Folder, stated: Stated, surroundings: &Surroundings, above: &mut FoldersAbove) -> Project {
    let is_detected = stated.layer.is_none();
    let (layer, off_because) = match stated.layer {
        Some(layer) => {
            let off_because = switched_off(&layer.tools);
            (layer, off_because)
        }
        None => detected_layer(surroundings.database_url),
    };
    let needs_variable = surroundings.shared && is_detected && off_because.contains_key(&Toolset::Db);
    let is_on = |toolset: &Toolset| !off_because.contains_key(toolset) || needs_variable && *toolset == Toolset::Db;
    let format::Tools { fs, db, shell, git, memory, plugins } = layer.tools;
    let (fs, db, plugins) = (fs.unwrap_or_default(), db.unwrap_or_default(), plugins.unwrap_or_default());
    let shell = shell.unwrap_or_default();
    let allowed_paths = layer.allowed_paths.unwrap_or_else(|| vec![surroundings.reach.into()]);
    let detects_commands = is_on(&Toolset::Shell) && (shell.commands.is_none() || stated.keeps_own_commands);
    let written = if is_on(&Toolset::Shell) { Written::read(folder) } else { Written::default() };
    let mut detected = if detects_commands { commands::detect(folder, &written, above) } else { Detected::default() };
    let consulted = [std::mem::take(&mut detected.consulted), written.included.clone()].concat();
    let technologies = stack::technologies(folder);
    let name = stated.name.unwrap_or_else(|| folder.name());
    let root = &folder.path;
    Project {
        title: stated.title.unwrap_or_else(|| name.clone()),
        name,
        description: stated.description.or_else(|| folder.description()).unwrap_or_default(),
        root: root.clone(),
        checkout: if root.starts_with(surroundings.workspace_root) { surroundings.workspace_root } else { root }.into(),
        manifests: folder.manifests().chain(consulted.iter().filter(|path| path.exists()).cloned()).collect(),
        consulted,
        manifest_problems: folder.problems(),
        stack: stated.stack.unwrap_or(technologies.stack),
        has_config: technologies.has_config,
        resources: stated.resources.unwrap_or_else(|| {
            let admitted = |(_, path): &(_, PathBuf)| allowed_paths.iter().any(|allowed| path.starts_with(allowed));
            stack::resources(folder).into_iter().filter(admitted).collect()
        }),
        toolsets: Toolset::SWITCHED.into_iter().filter(is_on).collect(),
        broken: None,
        files: Files {
            listed_as: None,
            directories: allowed_paths.clone(),
            allowed_paths,
            max_file_size: fs.max_file_size.map_or(50 << 20, |bytes| bytes.0),
            secrets: fs.secrets.map(NameRules::new),
            keeps_default_secrets: false,
            protected: layer.plugin_dir.iter().cloned().collect(),
            secret_configs: Vec::new(),
        },
        shell: if is_on(&Toolset::Shell) { shell_settings(shell, detected, &written) } else { Shell::default() },
        db: Db {
            needs_variable,
            is_named: layer.db_is_named,
            url: db.url.map(|url| url.trim().into()).unwrap_or_default(),
            base: layer.db_base.unwrap_or_else(|| root.clone()),
            read_only: db.read_only.unwrap_or(true),
            schemas: db.schemas.unwrap_or_else(|| vec!["public".into()]),
            max_rows: db.max_rows.map_or(500, |rows| rows.0 as usize),
            timeout: db.timeout.map_or(Duration::from_secs(30), |timeout| timeout.0),
            pool_size: db.pool_size.map_or(4, |size| size.0 as usize),
        },
        max_commits: git.and_then(|git| git.max_commits).map_or(50, |commits| commits.0 as usize),
        memory_project: memory.and_then(|memory| memory.project),
        memory_url: layer.memory_url.map(|mut url| {
            // No project's own `.env` counts, so that all which inherit the URL have one memory.
            url.env_folders.push(surroundings.workspace_root.into());
            url
        }),
        plugins: Plugins {
            dir: layer.plugin_dir.unwrap_or_default(),
            allowlist: plugins.allowlist.unwrap_or_default(),
            timeout: plugins.timeout.map_or(Duration::from_secs(30), |timeout| timeout.0),
        },
        off_because,
    }
}

fn shell_settings(
    shell: format::Shell,
    Detected { mut commands, mut withheld, .. }: Detected,
    written: &Written,
) -> Shell {
    for (name, format::NamedCommand(stated)) in shell.commands.unwrap_or_default() {
        withheld.retain(|other| *other != name);
        let confirm = stated.confirm.unwrap_or(false);
        let command = commands.entry(name).or_insert_with(|| Command {
            route: route::of(&stated.run, written),
            run: stated.run,
            description: stated.description,
            timeout: stated.timeout.map(|timeout| timeout.0),
            env: stated.env.unwrap_or_default(),
            args: stated.args.unwrap_or(false),
            share: stated.share.unwrap_or(false),
            confirm,
        });
        command.confirm = confirm;
    }
    Shell {
        commands,
        withheld,
        allow_raw: shell.allow_raw.unwrap_or(false),
        wait: shell.wait.map_or(Duration::from_secs(50), |wait| wait.0),
    }
}

/// The config that a project without one is taken to have.
fn detected_layer(database_url: Option<&str>) -> (Layer, BTreeMap<Toolset, String>) {
    let db = format::Db { url: Some(DETECTED_URL.into()), ..Default::default() };
    let tools = format::Tools {
        fs: Some(Default::default()),
        db: Some(db),
        shell: Some(Default::default()),
        ..Default::default()
    };
    let mut off_because = switched_off(&tools);
    let db_problem = match database_url {
        None => Some("is set neither in the environment nor in .env"),
        Some(url) => (!is_database_url(url)).then_some("is no postgres://, postgresql:// or sqlite: URL"),
    };
    off_because.extend(db_problem.map(|problem| (Toolset::Db, format!("{DATABASE_VARIABLE} {problem}"))));
    (Layer { tools, ..Layer::default() }, off_because)
}

fn switched_off(tools: &format::Tools) -> BTreeMap<Toolset, String> {
    let db = tools.db.as_ref().filter(|db| db.url.is_some() || db.enabled == Some(false));
    let switches = [
        (Toolset::Fs, tools.fs.as_ref().map(|fs| fs.enabled)),
        (Toolset::Db, db.map(|db| db.enabled)),
        (Toolset::Shell, tools.shell.as_ref().map(|shell| shell.enabled)),
        (Toolset::Git, Some(tools.git.as_ref().and_then(|git| git.enabled))),
        (Toolset::Memory, Some(tools.memory.as_ref().and_then(|memory| memory.enabled))),
        (Toolset::Plugins, tools.plugins.as_ref().map(|plugins| plugins.enabled)),
    ];
    let reasons = switches.into_iter().filter_map(|(toolset, switch)| match switch {
        None if toolset == Toolset::Db => Some((toolset, "it needs tools.db.url in better-mcp.json".into())),
        None => Some((toolset, format!("it needs tools.{} in better-mcp.json", toolset.key()))),
        Some(Some(false)) => Some((toolset, format!("tools.{}.enabled is false", toolset.key()))),
        Some(_) => None,
    });
    reasons.chain([(Toolset::Directories, "it needs ALLOWED_DIRECTORIES or --tools directories".into())]).collect()
}
