//! The settings in force: what the config file, detection and the flags came to.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::clip;
use crate::home::Home;
use crate::locations::Locations;
use crate::name_rules::NameRules;
use crate::origin::Origin;
use crate::repository::Linked;
use crate::toolset::Toolset;
use crate::trust::{Grant, Power};
use crate::{Error, Result};

/// All paths in settings are absolute, with links resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Workspace {
    pub root: PathBuf,
    /// Whether this is the workspace's shared server.
    pub shared: bool,
    /// Whether the root is a project. If not, the server was only started there, and it may be a whole disk.
    pub is_project: bool,
    pub config_file: Option<PathBuf>,
    /// What the settings ask for that needs trust. Whatever still waits has been left out of them.
    pub grants: Vec<Grant>,
    /// Never empty.
    pub projects: Vec<Arc<Project>>,
    pub home: Home,
    /// This workspace's folder under the home, for its journal. It may not exist yet.
    pub state_dir: PathBuf,
    /// The `state_dir` of the main checkout, for what all worktrees share: the socket, the log and the agents.
    pub common_dir: PathBuf,
    /// Set where the workspace lies in a linked worktree.
    pub linked: Option<Linked>,
    /// The other config files that these settings depend on, such as the main checkout's. They need not exist.
    pub other_configs: Vec<PathBuf>,
    pub locations: Locations,
    pub auth: Auth,
    pub http: Http,
    pub reply_chars: usize,
    /// `tools.shell.maxConcurrent`.
    pub max_commands: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    /// What `project` arguments and ids call it.
    pub name: String,
    /// The display name: `name` in the config.
    pub title: String,
    pub description: String,
    pub root: PathBuf,
    /// The folder that is watched for it: the workspace's root if that holds it, else its own.
    pub checkout: PathBuf,
    /// The files that these settings came from, lock files in folders above among them.
    pub manifests: Vec<PathBuf>,
    /// Other files and folders that detection looked for, such as included Makefiles. They need not exist.
    pub consulted: Vec<PathBuf>,
    /// A sentence for each manifest that could not be read.
    pub manifest_problems: Vec<String>,
    pub stack: Vec<String>,
    pub has_config: BTreeMap<String, bool>,
    pub resources: BTreeMap<String, PathBuf>,
    /// The toolsets that are on; [`Toolset::Project`] and [`Toolset::Auth`] are never among them.
    pub toolsets: Vec<Toolset>,
    /// Why each other toolset is off, or why no call can work.
    pub off_because: BTreeMap<Toolset, String>,
    pub broken: Option<String>,
    pub files: Files,
    pub shell: Shell,
    pub db: Db,
    pub max_commits: usize,
    /// `tools.memory.project`.
    pub memory_project: Option<String>,
    /// Without it, memory is where the agent's [`MEMORY_URL_VARIABLE`] says, or in SQLite.
    pub memory_url: Option<MemoryUrl>,
    pub plugins: Plugins,
}

/// Confinement, which holds for git and resources too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    pub allowed_paths: Vec<PathBuf>,
    /// The roots of the `directories` toolset.
    pub directories: Vec<PathBuf>,
    /// The value of `ALLOWED_DIRECTORIES` that they come from. Only agents that have it too get the toolset.
    pub listed_as: Option<String>,
    pub max_file_size: u64,
    /// `tools.fs.secrets`; `None` means the defaults.
    pub secrets: Option<NameRules>,
    /// Whether the defaults count beside `secrets`, which then are a branch's own additions.
    pub keeps_default_secrets: bool,
    /// Config files and plugin folders, which no tool writes. They need not exist.
    pub protected: Vec<PathBuf>,
    /// Config files that hold a literal token or password.
    pub secret_configs: Vec<PathBuf>,
}

impl Files {
    pub(crate) fn has_default_secrets(&self) -> bool {
        self.secrets.is_none() || self.keeps_default_secrets
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shell {
    pub commands: BTreeMap<String, Command>,
    /// Detected commands that stay out until the config names them.
    pub withheld: Vec<String>,
    pub allow_raw: bool,
    pub wait: Duration,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    pub run: String,
    pub description: Option<String>,
    pub timeout: Option<Duration>,
    pub env: BTreeMap<String, String>,
    pub args: bool,
    /// What becomes of arguments that follow the line.
    pub route: Route,
    pub share: bool,
    pub confirm: bool,
}

/// What becomes of the arguments that follow a command's line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    /// The programs that read them, in turn.
    pub runners: Vec<TaskRunner>,
    /// The line without its default paths, such as `.`, for when they name paths.
    pub line_for_paths: Option<String>,
}

/// A program that would take an argument for another task to run.
#[derive(Clone, Debug, PartialEq)]
pub enum TaskRunner {
    Make {
        risky_targets: Vec<String>,
    },
    Just {
        most_arguments: usize,
    },
    Gradle,
    Maven,
    /// `npm run` with no `--` yet.
    Npm,
    /// One that takes a list of tasks, like turbo. Some hand what follows `--` to the task.
    List {
        passes_on: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Db {
    /// Not yet expanded, since each agent's environment does that; empty when there is none.
    pub url: String,
    /// Whether only agents whose environment has `DATABASE_URL` get the toolset.
    pub needs_variable: bool,
    /// Whether the URL is from a file that the person named with `--config`.
    pub is_named: bool,
    /// Where a relative `sqlite:` path starts.
    pub base: PathBuf,
    pub read_only: bool,
    pub schemas: Vec<String>,
    pub max_rows: usize,
    pub timeout: Duration,
    pub pool_size: usize,
}

pub const MEMORY_URL_VARIABLE: &str = "BETTER_MCP_MEMORY_URL";

/// `tools.memory.url`.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryUrl {
    /// Not yet expanded, since each agent's environment does that.
    pub text: String,
    /// The folders whose `.env` files give the variables that the environment lacks.
    pub env_folders: Vec<PathBuf>,
    /// The folder of the file that gave it.
    pub base: PathBuf,
    /// Whether the person named that file with `--config`.
    pub is_named: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plugins {
    pub dir: PathBuf,
    pub allowlist: Vec<String>,
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Auth {
    pub mode: AuthMode,
    pub token: Option<String>,
    pub confirm_timeout: Duration,
    pub gate: Vec<Gate>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AuthMode {
    #[default]
    Auto,
    Confirm,
    Token,
    Interactive,
}

/// The kinds of change that `auth.gate` chooses among.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Gate {
    Files,
    Commit,
    Shell,
    Sql,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Http {
    /// Whether `transport` is `http`.
    pub preferred: bool,
    pub host: String,
    pub port: u16,
    /// From the config or `BETTER_MCP_TOKEN`; otherwise the token file is used.
    pub token: Option<String>,
    /// The repository chose the token, untrusted, so whoever can read the repository knows it.
    pub token_is_for_loopback: bool,
    pub cors_origins: Vec<String>,
}

impl Workspace {
    /// What the settings ask for that is not trusted yet. Databases are left out, since each agent has its own URL.
    pub fn waiting(&self) -> impl Iterator<Item = &Grant> {
        self.grants.iter().filter(|grant| !grant.is_given)
    }

    /// Adds to a refusal the first thing that waits for trust and could be its cause.
    pub fn explain(&self, refusal: Error, is_cause: impl Fn(&Power) -> bool) -> Error {
        match self.waiting().find(|grant| is_cause(&grant.power)) {
            Some(grant) => refusal.hint(grant.to_string()),
            None => refusal,
        }
    }

    /// The tokens that let a caller approve changes or use HTTP.
    pub fn own_tokens(&self) -> impl Iterator<Item = &str> {
        [&self.auth.token, &self.http.token].into_iter().flatten().map(String::as_str)
    }

    /// Whether a variable holds one of the server's tokens, under whatever name. No child process gets it.
    pub(crate) fn is_own_token(&self, name: &OsStr, value: &OsStr) -> bool {
        name == "BETTER_MCP_TOKEN" || self.own_tokens().any(|token| value == token)
    }

    /// `BETTER_MCP_HOME`, and the folders that `MCP_MEMORY_HOME` moves out of it. No tool reaches into them.
    pub fn private_folders(&self) -> [&Path; 3] {
        [self.home.path(), &self.locations.data, &self.locations.state]
    }

    /// Its own root, and those of its projects.
    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.root].into_iter().chain(self.projects.iter().map(|project| &project.root))
    }

    /// Whether `project` serves `toolset` to a connection from `origin`.
    pub fn serves(&self, project: &Project, toolset: Toolset, origin: &Origin) -> bool {
        let flags = &origin.flags;
        let is_on = |toolset| project.toolsets.contains(&toolset);
        let asked = flags.tools.as_ref().map(|tools| tools.contains(&toolset));
        let is_anothers = |listed| origin.variable("ALLOWED_DIRECTORIES") != Some(listed);
        match toolset {
            Toolset::Project => self.is_project,
            Toolset::Auth => self.auth.mode != AuthMode::Auto,
            Toolset::Shell if flags.read_only => false,
            Toolset::Db if project.db.needs_variable && origin.variable("DATABASE_URL").is_none() => false,
            Toolset::Directories if project.files.listed_as.as_deref().is_some_and(is_anothers) => false,
            Toolset::Directories => is_on(toolset) || (asked == Some(true) && is_on(Toolset::Fs)),
            _ => is_on(toolset) && asked != Some(false),
        }
    }

    /// The project with this name, or at this path from the workspace's root.
    pub fn project(&self, name: &str) -> Result<&Arc<Project>> {
        let by_path = || {
            let path = self.root.join(name);
            self.projects.iter().find(|project| project.root == path)
        };
        self.projects.iter().find(|project| project.name == name).or_else(by_path).ok_or_else(|| {
            let names: Vec<_> = self.projects.iter().map(|project| project.name.as_str()).collect();
            let listed = if names.len() <= 12 {
                format!("The projects are: {}.", names.join(", "))
            } else {
                "workspace_list_projects lists them.".into()
            };
            Error::not_found(format!("There is no project `{}`", clip(name, 100))).suggest(name, names).hint(listed)
        })
    }

    /// The project at the place where `origin` was started, which may have been in another worktree.
    pub fn project_for(&self, origin: &Origin) -> &Arc<Project> {
        if origin.worktree.as_ref() == self.linked.as_ref().map(|linked| &linked.top) {
            return self.project_at(&origin.folder);
        }
        let own = origin.worktree.as_deref().and_then(Linked::at);
        let in_main = own.map_or_else(|| origin.folder.clone(), |own| own.in_main(&origin.folder));
        self.project_at(&self.linked.as_ref().map_or_else(|| in_main.clone(), |linked| linked.in_worktree(&in_main)))
    }

    /// The innermost project that holds `folder`, else the first.
    pub fn project_at(&self, folder: &Path) -> &Arc<Project> {
        let holders = self.projects.iter().rev().filter(|project| folder.starts_with(&project.root));
        holders.max_by_key(|project| project.root.as_os_str().len()).unwrap_or(&self.projects[0])
    }
}
