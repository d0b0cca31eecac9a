//! `check`: the settings in force, with each database and plugin folder tried.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use base::origin::Origin;
use base::secrets::Vault;
use base::settings::{Project, Workspace};
use base::toolset::Toolset;
use base::variables::Variables;
use base::{Error, Result};
use clap::{Args, ValueEnum};
use runtime::Server;
use runtime::agent::{Arrival, Audience, Caller, Identity};
use runtime::call::Request;
use tools::plugins;

use super::setup::{HookedClient, Hooks};
use super::target::Target;
use super::terminal::say;
use crate::lifecycle::on_one_thread;

#[derive(Args)]
pub struct Check {
    /// The config file
    #[arg(value_name = "CONFIG", conflicts_with = "config")]
    file: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

impl Check {
    pub fn run(mut self, vault: Arc<Vault>) -> Result<()> {
        self.target.config = self.target.config.or(self.file);
        let source = self.target.source()?;
        let workspace = source.load()?;
        match &workspace.config_file {
            Some(file) => say(format_args!("Config: {} is valid", file.display())),
            None => say(format_args!("Config: none; detected from {}", workspace.root.display())),
        }
        let origin = Arc::new(Origin::of_this_process(source.flags)?);
        let problems = on_one_thread(async {
            let server = tools::start(workspace, vault).await?;
            let (identity, audience) = (Identity::Person, Audience::Person);
            let caller = server.connect(Arrival { origin, identity, audience, program: true, passing: true })?;
            let mut report = Report { server: server.clone(), caller, databases: HashMap::new(), problems: 0 };
            for project in &server.workspace().projects {
                report.project(project).await;
            }
            hooks(&server.workspace());
            for grant in server.workspace().waiting() {
                report.problems += 1;
                say(format_args!("\n{grant}"));
            }
            server.shut_down().await;
            Ok(report.problems)
        })?;
        match problems {
            0 => Ok(()),
            1 => Err(Error::failed("1 check failed")),
            _ => Err(Error::failed(format!("{problems} checks failed"))),
        }
    }
}

/// A URL, and the folder that its relative path starts from.
type DatabaseKey = (String, Option<PathBuf>);

struct Report {
    server: Server,
    caller: Arc<Caller>,
    /// What came of each URL and folder tried, since many projects may share a database.
    databases: HashMap<DatabaseKey, Result<(), String>>,
    problems: usize,
}

impl Report {
    async fn project(&mut self, project: &Arc<Project>) {
        say(format_args!("\n{}  {}", project.name, project.root.display()));
        if let Some(problem) = &project.broken {
            return self.fail("project", problem);
        }
        project.manifest_problems.iter().for_each(|problem| row("manifest", "warning", problem));
        let workspace = self.server.workspace();
        for toolset in Toolset::SWITCHED {
            if !workspace.serves(project, toolset, &self.caller.origin) {
                let reason = project.off_because.get(&toolset);
                row(toolset.key(), "off", reason.map_or("--tools or --read-only leaves it out", String::as_str));
                continue;
            }
            match toolset {
                Toolset::Fs => row("fs", "on", &paths(&project.files.allowed_paths)),
                Toolset::Directories => row("directories", "on", &paths(&project.files.directories)),
                Toolset::Shell => commands(project),
                Toolset::Db => self.database(project).await,
                Toolset::Memory => self.memory(project).await,
                Toolset::Plugins => self.plugins(project).await,
                _ => row(toolset.key(), "on", ""),
            }
        }
        for (name, path) in &project.resources {
            if !project.files.allowed_paths.iter().any(|allowed| path.starts_with(allowed)) {
                row("resource", "warning", &format!("{name} is outside tools.fs.allowedPaths"));
            } else if !path.exists() {
                row("resource", "warning", &format!("{name}: {} does not exist", path.display()));
            }
        }
    }

    async fn database(&mut self, project: &Project) {
        let variables = Variables::in_project(&self.server.workspace(), project, &self.caller.origin);
        let url = match variables.expand(&project.db.url) {
            Ok(url) => url,
            Err(error) => return self.fail("db", &error.message),
        };
        let base = url.starts_with("sqlite:").then(|| project.db.base.clone());
        match self.try_once((url, base), "db_query", ("sql", "SELECT 1".into()), project).await {
            Ok(()) => {
                row("db", "on", if project.db.read_only { "connected, read-only" } else { "connected, writable" })
            }
            Err(problem) => self.fail("db", &problem),
        }
    }

    async fn memory(&mut self, project: &Project) {
        let endpoint = match tools::memory::find_database(&self.server.workspace(), project, &self.caller.origin) {
            Ok(Some(endpoint)) => endpoint,
            Ok(None) => return row("memory", "on", ""),
            Err(error) => return self.fail("memory", &error.message),
        };
        match self.try_once((endpoint.recipient(), None), "project-list", ("limit", 1.into()), project).await {
            Ok(()) => row("memory", "on", &format!("connected to PostgreSQL at {}", endpoint.address())),
            Err(problem) => self.fail("memory", &problem),
        }
    }

    /// Calls a tool, unless that has been done for this database.
    async fn try_once(
        &mut self,
        key: DatabaseKey,
        tool: &str,
        (name, value): (&str, serde_json::Value),
        project: &Project,
    ) -> Result<(), String> {
        if !self.databases.contains_key(&key) {
            let arguments = [(name.into(), value), ("project".into(), project.name.as_str().into())];
            let mut request = Request::new(tool, arguments.into_iter().collect());
            // A failure then is its message alone.
            request.compact = true;
            let output = self.server.call(&self.caller, request).await;
            self.databases.insert(key.clone(), output.failure.map_or(Ok(()), |_| Err(output.body().into())));
        }
        self.databases[&key].clone()
    }

    async fn plugins(&mut self, project: &Arc<Project>) {
        let report = plugins::final_report(&self.server, project).await;
        let names: Vec<_> = report.plugins.iter().map(|plugin| plugin.name.as_str()).collect();
        let none = format!("none loaded from {}", project.plugins.dir.display());
        row("plugins", "on", &if names.is_empty() { none } else { names.join(", ") });
        for problem in &report.problems {
            self.fail("plugins", problem);
        }
    }

    fn fail(&mut self, subject: &str, problem: &str) {
        self.problems += 1;
        row(subject, "FAILED", problem);
    }
}

fn hooks(workspace: &Workspace) {
    say("\nHooks");
    for client in HookedClient::value_variants() {
        let name = client.name();
        let last = crate::hooks::last_arrival(&workspace.common_dir, name);
        let arrival = last.map_or("none has arrived yet".into(), |time| format!("the last arrived at {time:.0}"));
        match client.hooks_in(&workspace.root) {
            Ok(Hooks::Installed) => row(name, "on", &format!("installed; {arrival}")),
            Ok(Hooks::Differing) => {
                row(name, "warning", &format!("not as `better-mcp setup {name}` writes them; {arrival}"))
            }
            Ok(Hooks::Missing) if last.is_some() => {
                row(name, "off", &format!("not in this project's files; {arrival}"))
            }
            Ok(Hooks::Missing) => row(name, "off", &format!("`better-mcp setup {name}` installs them")),
            Err(problem) => row(name, "warning", &problem.message),
        }
    }
}

fn commands(project: &Project) {
    let names: Vec<_> = project.shell.commands.keys().map(String::as_str).collect();
    let named = if names.is_empty() { "no named commands".into() } else { names.join(", ") };
    row("shell", "on", &if project.shell.allow_raw { format!("{named}; any command line") } else { named });
    if !project.shell.withheld.is_empty() {
        row("", "", &format!("withheld until the config names them: {}", project.shell.withheld.join(", ")));
    }
}

fn paths(paths: &[PathBuf]) -> String {
    let shown = |path: &PathBuf| format!("{}{}", path.display(), if path.exists() { "" } else { " (missing)" });
    paths.iter().map(shown).collect::<Vec<_>>().join(", ")
}

fn row(subject: &str, state: &str, detail: &str) {
    say(format!("  {subject:<12} {state:<8} {detail}").trim_end());
}
