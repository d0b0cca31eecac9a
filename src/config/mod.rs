//! From a config file, detection and flags to the settings in force.

mod detection;
mod drop_in;
mod file;
mod format;
mod grants;
mod layer;
mod locate;
mod project;
mod projects;
mod server;
mod worktree;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::home::{Home, is_too_wide, resolve_existing};
use base::locations::Locations;
use base::origin::{Flags, Origin};
use base::repository::Linked;
use base::settings::{MemoryUrl, Workspace};
use base::variables::Variables;
use base::{Error, Result, manifests};

use self::drop_in::DropIns;
use self::file::ConfigFile;
use self::grants::Grants;
use self::layer::{Environment, Section};
use self::projects::{Loader, close_until_trusted, missing_root};

pub use self::grants::Trusted;
pub use self::project::DETECTED_URL;

/// What the command line says about where the settings come from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// The working directory.
    pub folder: PathBuf,
    pub config_file: Option<PathBuf>,
    /// `--root`.
    pub root: Option<PathBuf>,
    /// `--workspace`.
    pub workspace: bool,
    pub flags: Flags,
}

impl Source {
    /// The workspace's root, found without discovering its projects: all that an attaching agent needs.
    pub fn workspace_root(&self) -> Result<PathBuf> {
        let start = self.start()?;
        // A shared server is found by its folder, so that agents still reach it while its config has a mistake.
        if self.workspace && self.config_file.is_none() {
            return Ok(start);
        }
        let file = self.read_config(&start)?;
        let grants = self.grants(&start, file.as_ref(), Trusted::Named, Linked::around(&start))?;
        Ok(self.top_root(&start, file.as_ref(), &environment(), &grants)?.0)
    }

    /// Where the agent works: a named root stands in for a working directory outside it.
    pub fn working_folder(&self) -> PathBuf {
        let root = self.root.as_ref().map(|root| self.argument_path(root));
        let worktree = |folder: &Path| Linked::around(folder).map(|linked| linked.top);
        let is_elsewhere = |root: &PathBuf| !self.folder.starts_with(root) || worktree(root) != worktree(&self.folder);
        // A config that lies in a linked worktree says which one is meant.
        let of_config = || {
            self.config_file.as_ref().and_then(|_| self.workspace_root().ok()).filter(|root| worktree(root).is_some())
        };
        root.or_else(of_config).filter(is_elsewhere).unwrap_or_else(|| self.folder.clone())
    }

    /// This process, as an agent that works there.
    pub fn agent_origin(&self) -> Result<Origin> {
        Ok(Origin::of_this_process(self.flags.clone())?.at(self.working_folder()))
    }

    /// The flags that give another process these settings from any folder, but for `--read-only` and `--compact`.
    pub fn arguments(&self, root: Option<PathBuf>) -> Vec<OsString> {
        let mut arguments = Vec::from_iter(self.workspace.then(|| "--workspace".into()));
        for (flag, path) in [("--config", self.named_config()), ("--root", root)] {
            arguments.extend(path.into_iter().flat_map(|path| [flag.into(), path.into()]));
        }
        if let Some(tools) = &self.flags.tools {
            let keys: Vec<_> = tools.iter().map(|toolset| toolset.key()).collect();
            arguments.extend(["--tools".into(), keys.join(",").into()]);
        }
        arguments
    }

    /// Whether the root would be `/` or the home folder without having been named, which `load` refuses.
    pub fn root_is_accidental(&self) -> bool {
        let Ok(start) = self.start() else { return false };
        self.root.is_none()
            && self.config_file.is_none()
            && is_too_wide(&start)
            && self.reads_config()
            && self.read_config(&start).is_ok_and(|file| match file {
                Some(file) => file.config.root.is_none() && file.config.projects.is_none(),
                None => !self.drop_ins().reaches_only_directories(false),
            })
    }

    pub fn load(&self) -> Result<Workspace> {
        self.load_trusting(Trusted::Named)
    }

    pub fn load_trusting(&self, trusted: Trusted) -> Result<Workspace> {
        let own = self.load_alone(trusted)?;
        match own.linked.clone().filter(|_| own.is_project) {
            Some(linked) => self.under_main_checkout(own, &self.start()?, &linked, trusted),
            None => Ok(own),
        }
    }

    /// Without the rules of a main checkout.
    fn load_alone(&self, trusted: Trusted) -> Result<Workspace> {
        let start = self.start()?;
        self.assemble(start.clone(), self.read_config(&start)?, trusted, Linked::around(&start))
    }

    /// What `load` would give if there were no config file.
    pub fn detect(&self) -> Result<Workspace> {
        self.assemble(self.start()?, None, Trusted::Named, None)
    }

    /// Whether it stands in for `mcp-memory`.
    pub fn is_stand_alone_memory(&self) -> bool {
        self.drop_ins().is_memory()
    }

    /// Whether a config file counts at all.
    pub fn reads_config(&self) -> bool {
        !self.is_stand_alone_memory()
    }

    /// Where the files of its server are, if that belongs to no workspace.
    pub fn own_locations(&self) -> Result<Option<Locations>> {
        self.is_stand_alone_memory().then(|| Ok(self.load()?.locations)).transpose()
    }

    /// Whether it asks for something narrower than the workspace at `root`.
    pub fn is_narrower_than(&self, root: &Path) -> bool {
        self.config_file.is_some()
            || self.root.is_some()
            || drop_in::lists_directories()
            || (root != self.folder && self.folder.join(manifests::CONFIG).exists())
    }

    fn drop_ins(&self) -> DropIns<'_> {
        DropIns { tools: self.flags.tools.as_deref(), shared: self.workspace }
    }

    /// The folder in which the config is looked for.
    fn start(&self) -> Result<PathBuf> {
        match &self.root {
            Some(root) => {
                let root = self.argument_path(root);
                missing_root(&root).map_or(Ok(root), |problem| Err(Error::invalid(format!("--root: {problem}"))))
            }
            None if self.workspace => Ok(locate::workspace_folder(&resolve_existing(&self.folder))),
            None => Ok(resolve_existing(&self.folder)),
        }
    }

    /// A client's config passes arguments through no shell, so `~` arrives as it was typed.
    fn argument_path(&self, path: &Path) -> PathBuf {
        path.to_str()
            .map_or_else(|| resolve_existing(&self.folder.join(path)), |text| layer::absolute(&self.folder, text))
    }

    /// Absolute. A link at the end stays, since the file's relative paths start beside it.
    pub fn named_config(&self) -> Option<PathBuf> {
        let named = self.config_file.as_ref()?;
        Some(match named.parent().zip(named.file_name()) {
            Some((folder, name)) => self.argument_path(folder).join(name),
            None => self.argument_path(named),
        })
    }

    fn read_config(&self, start: &Path) -> Result<Option<ConfigFile>> {
        if !self.reads_config() {
            return Ok(None);
        }
        let Some(path) = self.named_config() else {
            let path = start.join(manifests::CONFIG);
            return path.symlink_metadata().is_ok().then(|| ConfigFile::read(&path)).transpose();
        };
        if path.is_dir() {
            return Err(Error::invalid(format!("{} is a folder, not a config file", path.display()))
                .hint("To serve a folder, pass it as --root."));
        }
        ConfigFile::read(&path).map(Some)
    }

    fn grants(
        &self,
        start: &Path,
        file: Option<&ConfigFile>,
        trusted: Trusted,
        linked: Option<Linked>,
    ) -> Result<Grants> {
        let named = file.filter(|_| self.trusts_own_file(trusted));
        Ok(Grants::new(Home::locate()?, start, named.map(|file| &*file.path), trusted == Trusted::All, linked))
    }

    fn trusts_own_file(&self, trusted: Trusted) -> bool {
        trusted == Trusted::Top || (self.config_file.is_some() && trusted != Trusted::Nothing)
    }

    /// The root that the config's top level names. If that is not trusted yet, the file's own folder and the reason.
    fn top_root(
        &self,
        start: &Path,
        file: Option<&ConfigFile>,
        environment: &Environment,
        grants: &Grants,
    ) -> Result<(PathBuf, Option<Error>)> {
        let overridden = self.root.is_some() && self.config_file.is_some();
        let Some(file) = file.filter(|_| !overridden) else { return Ok((start.into(), None)) };
        let folder =
            grants.linked.as_ref().map_or_else(|| file.folder().into(), |linked| linked.in_worktree(file.folder()));
        let Some(root) = &file.config.root else { return Ok((folder, None)) };
        let section = Section { file, prefix: &[], variables: Variables::new(environment, &[file.folder()]), grants };
        let root = section.path(&["root"], root)?;
        if let Err(refusal) = grants.reach(&file.path, &root) {
            return Ok((folder, Some(refusal)));
        }
        missing_root(&root).map_or(Ok((root, None)), |problem| Err(section.error(&["root"], Error::invalid(problem))))
    }

    fn assemble(
        &self,
        mut start: PathBuf,
        file: Option<ConfigFile>,
        trusted: Trusted,
        linked: Option<Linked>,
    ) -> Result<Workspace> {
        if self.root_is_accidental() {
            return Err(Error::invalid(format!("{} is served only when it is named outright", start.display()))
                .hint("Start in the project's folder, or pass --root with it."));
        }
        let environment = environment();
        let (drop_ins, has_config) = (self.drop_ins(), file.is_some());
        let listed = drop_ins.listed_directories()?;
        if self.root.is_none() {
            start = drop_ins.usable_start(start, listed.as_deref(), has_config);
        }

        let grants = self.grants(&start, file.as_ref(), trusted, linked)?;
        let (top_root, root_refusal) = self.top_root(&start, file.as_ref(), &environment, &grants)?;
        let root = if self.workspace && self.config_file.is_none() { start } else { top_root.clone() };
        let top = file.as_ref().map(|file| Section {
            file,
            prefix: &[],
            variables: Variables::new(&environment, &[&top_root, file.folder()]),
            grants: &grants,
        });
        let mut projects = Loader::new(&environment, &root, top.as_ref(), &grants, self.workspace).load(&top_root)?;
        for project in &mut projects {
            drop_ins.adapt(project, listed.as_deref(), has_config);
            if let Some(refusal) = &root_refusal {
                close_until_trusted(project, refusal);
            }
        }

        let home = Home::locate()?;
        let (locations, http) = if drop_ins.is_memory() {
            drop_in::memory::settings(&environment, &self.folder, &grants)?
        } else {
            (Locations::of_workspace(&home, &root), server::http(top.as_ref(), &Variables::new(&environment, &[]))?)
        };
        let config = file.as_ref().map(|file| &file.config);
        // A private server in a subfolder writes the workspace's files, so it needs that journal and those leases.
        let enclosing = if self.workspace { root.clone() } else { locate::workspace_folder(&root) };
        let memory_url = match drop_ins.is_memory() {
            true => drop_in::memory::url(&environment, &self.folder),
            false if enclosing != root => workspace_memory_url(&enclosing, &grants)?,
            false => None,
        };
        for project in projects.iter_mut().filter(|project| project.memory_url.is_none()) {
            project.memory_url.clone_from(&memory_url);
        }
        Ok(Workspace {
            shared: self.workspace,
            is_project: drop_ins.only_toolset(has_config).is_none(),
            config_file: file.as_ref().map(|file| resolve_existing(&file.path)),
            projects: projects.into_iter().map(Arc::new).collect(),
            state_dir: home.workspace_dir(&enclosing),
            common_dir: home.workspace_dir(&enclosing),
            linked: Linked::around(&root),
            other_configs: Vec::new(),
            home,
            locations,
            auth: server::auth(top.as_ref())?,
            http,
            reply_chars: server::reply_chars(config),
            max_commands: server::max_commands(config),
            root,
            grants: grants.into_asked(),
        })
    }
}

/// A private server in a subfolder shares its workspace's memory too.
fn workspace_memory_url(workspace: &Path, grants: &Grants) -> Result<Option<MemoryUrl>> {
    let path = workspace.join(manifests::CONFIG);
    let may_name_memory = || base::settings_file::read(&path).is_ok_and(|text| text.contains("\"memory\""));
    match ConfigFile::read(&path) {
        Ok(file) => Ok(file.config.tools.as_ref().and_then(|tools| layer::memory_url(&file, tools, grants))),
        // To go on would put a team's notes on this machine.
        Err(error) if may_name_memory() => Err(error),
        Err(_) => Ok(None),
    }
}

fn environment() -> Box<Environment> {
    std::env::vars_os().collect()
}
