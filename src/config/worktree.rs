//! The settings of a linked worktree: its own, under the main checkout's rules.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::repository::{Linked, leading_worktree, transposed};
use base::settings::{AuthMode, Project, Workspace};
use base::{Error, Result, manifests};

use super::file::ConfigFile;
use super::layer::with_worktree;
use super::{Source, Trusted, locate};

impl Source {
    /// What leads to the server that all worktrees share. A workspace or config that only one worktree has is served
    /// by itself.
    pub fn in_main_checkout(&self) -> Result<Self> {
        let root = self.workspace_root()?;
        let shared = Linked::around(&root).and_then(|linked| {
            let main = self.transposed(&linked.top, &linked.main);
            let main_root = main.workspace_root().ok().filter(|root| root.is_dir())?;
            (Linked::around(&main_root).is_none() && locate::counterpart(&main_root, &linked) == root).then_some(main)
        });
        Ok(shared.unwrap_or_else(|| self.clone()))
    }

    /// The settings of another worktree than `first`, which is what this source gives.
    pub fn load_worktree(&self, top: &Path, first: &Workspace, trusted: Trusted) -> Result<Workspace> {
        let in_main = first.linked.as_ref().map_or_else(|| self.clone(), |own| self.transposed(&own.top, &own.main));
        let main = match &first.linked {
            Some(_) => Cow::Owned(in_main.clone().existing_part().load_trusting(trusted)?),
            None => Cow::Borrowed(first),
        };
        let Some(linked) = Linked::at(top) else { return Ok(main.into_owned()) };
        let start = locate::counterpart(&in_main.start()?, &linked);
        if !start.is_dir() {
            return Err(Error::not_found(format!("The workspace's folder {} is not on that branch", start.display())));
        }
        let mut source = in_main.transposed(&linked.main, top);
        if !main.root.starts_with(&linked.main) {
            source.root = Some(top.into());
        }
        let own_file = match main.config_file.as_ref().map(|file| linked.in_worktree(file)) {
            Some(file) if source.config_file.is_some() && !file.exists() => None,
            _ => source.read_config(&start)?,
        };
        let main_file = in_main.read_config(&in_main.start()?).ok().flatten();
        let is_as_in_main = |own: &ConfigFile| main_file.as_ref().is_some_and(|main| main.has_same_text(own));
        let trusted = if own_file.as_ref().is_none_or(is_as_in_main) { trusted } else { Trusted::Nothing };
        let own_config = source.named_config().unwrap_or_else(|| start.join(manifests::CONFIG));
        let mut own = source.assemble_in(&linked, &start, own_file, &main, trusted)?;
        own.other_configs.push(own_config);
        source.apply_rules(&mut own, &main, &linked)?;
        Ok(own)
    }

    /// For a server that was started in a linked worktree. `own` is what the worktree's files alone give.
    pub(super) fn under_main_checkout(
        &self,
        mut own: Workspace,
        start: &Path,
        linked: &Linked,
        trusted: Trusted,
    ) -> Result<Workspace> {
        let main = self.transposed(&linked.top, &linked.main).existing_part().load_alone(trusted)?;
        if own.config_file.is_none() && linked.in_main(start).is_dir() {
            own = self.assemble_in(linked, start, None, &main, trusted)?;
            own.other_configs.push(start.join(manifests::CONFIG));
        }
        self.apply_rules(&mut own, &main, linked)?;
        Ok(own)
    }

    /// With no file of its own, a worktree has the main checkout's, which may not be committed.
    fn assemble_in(
        &self,
        linked: &Linked,
        start: &Path,
        own_file: Option<ConfigFile>,
        main: &Workspace,
        trusted: Trusted,
    ) -> Result<Workspace> {
        let assemble = |file| self.assemble(start.into(), file, trusted, Some(linked.clone()));
        let borrowed = main.config_file.as_deref().filter(|_| own_file.is_none()).map(ConfigFile::read).transpose()?;
        let mut workspace = assemble(own_file.or(borrowed))?;
        // Of a workspace that holds several repositories, a worktree is only its own part.
        if !main.root.starts_with(&linked.main) {
            workspace.projects.retain(|project| project.root.starts_with(&linked.top));
        }
        if workspace.projects.is_empty() { assemble(None) } else { Ok(workspace) }
    }

    fn apply_rules(&self, own: &mut Workspace, main: &Workspace, linked: &Linked) -> Result<()> {
        (own.common_dir, own.locations) = (main.common_dir.clone(), main.locations.clone());
        let config_of = |workspace: &Workspace| {
            workspace.config_file.clone().unwrap_or_else(|| workspace.root.join(manifests::CONFIG))
        };
        own.other_configs.push(config_of(main));
        // In a bare repository with no config, the default branch's worktree stands for the main checkout.
        match leading_worktree(&linked.top) {
            Some(lead) if main.config_file.is_none() && lead != linked.main && lead != linked.top => {
                let rules = self.transposed(&linked.top, &lead).existing_part().load_alone(Trusted::Named)?;
                own.other_configs.push(config_of(&rules));
                tighten(own, &rules, &Linked { top: linked.top.clone(), main: lead });
            }
            Some(lead) if main.config_file.is_none() && lead == linked.top => {}
            None if main.config_file.is_none() => {
                own.projects.iter_mut().for_each(|project| Arc::make_mut(project).memory_url = None);
            }
            _ => tighten(own, main, linked),
        }
        Ok(())
    }

    /// The same flags with each path under `from` at its place under `to`.
    fn transposed(&self, from: &Path, to: &Path) -> Self {
        let moved = |path: PathBuf| transposed(&path, from, to);
        Self {
            folder: moved(base::home::resolve_existing(&self.folder)),
            config_file: self.named_config().map(moved),
            root: self.root.as_ref().map(|root| moved(self.argument_path(root))),
            ..self.clone()
        }
    }

    /// Without what only another worktree has: its config, and the end of its folder.
    fn existing_part(self) -> Self {
        let existing = |path: &PathBuf| path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path).to_owned();
        Self {
            folder: existing(&self.folder),
            root: self.root.as_ref().map(existing),
            config_file: self.config_file.filter(|file| file.exists()),
            ..self
        }
    }
}

/// A branch may be stricter than the main checkout, but never looser.
fn tighten(own: &mut Workspace, main: &Workspace, linked: &Linked) {
    if main.auth.mode != AuthMode::Auto {
        own.auth.clone_from(&main.auth);
    }
    own.http.clone_from(&main.http);
    for project in &mut own.projects {
        let place = linked.in_main(&project.root);
        let (project, rules) = (Arc::make_mut(project), main.project_at(&place));
        tighten_project(project, rules);
        if rules.root != place {
            continue;
        }
        // A project with no name of its own is called after its folder.
        if project.root == linked.top && linked.top.ends_with(&project.name) {
            if project.title == project.name {
                project.title.clone_from(&rules.name);
            }
            project.name.clone_from(&rules.name);
        }
        if main.config_file.is_some() {
            confine(project, rules, linked);
        }
    }
}

fn tighten_project(own: &mut Project, main: &Project) {
    own.memory_url.clone_from(&main.memory_url);
    own.db.read_only |= main.db.read_only;
    for (name, command) in &mut own.shell.commands {
        command.confirm |= main.shell.commands.get(name).is_some_and(|command| command.confirm);
    }
    match (&own.files.secrets, &main.files.secrets) {
        (Some(_), None) => own.files.keeps_default_secrets = true,
        (Some(added), Some(rules)) if added != rules => own.files.secrets = Some(added.followed_by(rules)),
        (_, rules) => own.files.secrets.clone_from(rules),
    }
}

/// Keeps of the allowed paths what the main checkout allows too.
fn confine(own: &mut Project, main: &Project, linked: &Linked) {
    let limits = main.files.allowed_paths.iter().flat_map(|path| with_worktree(linked.in_worktree(path), Some(linked)));
    let limits: Vec<_> = limits.collect();
    let narrower = |path: &PathBuf, limit: &PathBuf| {
        [(path, limit), (limit, path)]
            .into_iter()
            .find(|(inner, outer)| inner.starts_with(outer))
            .map(|(inner, _)| inner.clone())
    };
    let allowed =
        own.files.allowed_paths.iter().flat_map(|path| limits.iter().filter_map(|limit| narrower(path, limit)));
    let mut allowed: Vec<_> = allowed.collect();
    allowed.dedup();
    if own.files.directories == own.files.allowed_paths {
        own.files.directories.clone_from(&allowed);
    }
    own.files.allowed_paths = allowed;
}
