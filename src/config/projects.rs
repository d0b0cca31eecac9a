//! The projects of a workspace: the one at its root, those its config lists, or those discovered.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use base::home::resolve_existing;
use base::manifests::{self, ENV_FILES};
use base::secrets::config::spells_out_secret;
use base::settings::{AuthMode, Project};
use base::variables::Variables;
use base::{Error, Result};

use super::detection::discover;
use super::detection::folder::Folder;
use super::detection::managers::FoldersAbove;
use super::file::ConfigFile;
use super::format::ListedProject;
use super::grants::Grants;
use super::layer::{self, Environment, Layer, Section};
use super::project::{DATABASE_VARIABLE, Stated, Surroundings, build};

pub struct Loader<'a> {
    environment: &'a Environment,
    workspace_root: &'a Path,
    /// The top level of the workspace's config.
    top: Option<&'a Section<'a>>,
    grants: &'a Grants,
    shared: bool,
    /// The environment that detection sees. It is empty on a shared server, where each agent has its own.
    own_environment: &'a Environment,
    root_variables: Variables<'a>,
    above: FoldersAbove,
    protected: BTreeSet<PathBuf>,
    secret_configs: Vec<PathBuf>,
}

impl<'a> Loader<'a> {
    pub fn new(
        environment: &'a Environment,
        workspace_root: &'a Path,
        top: Option<&'a Section<'a>>,
        grants: &'a Grants,
        shared: bool,
    ) -> Self {
        let own_environment = if shared { &[] } else { environment };
        Self {
            environment,
            workspace_root,
            top,
            grants,
            shared,
            own_environment,
            root_variables: Variables::new(own_environment, &[workspace_root]),
            above: FoldersAbove::default(),
            protected: [workspace_root.join(manifests::CONFIG)].into(),
            secret_configs: Vec::new(),
        }
    }

    /// `root` is the folder that the top level speaks of.
    pub fn load(mut self, root: &Path) -> Result<Vec<Project>> {
        let stated = self.top.map(|top| self.top_level(top, root, &Layer::default())).transpose()?.unwrap_or_default();
        let listed = self.top.and_then(|top| Some((top, top.file.config.projects.as_ref()?)));
        let mut projects = match listed {
            Some((top, listed)) => self.listed(top, listed, &stated)?,
            None => self.discovered(root, stated),
        };
        for project in &mut projects {
            project.files.protected.extend(self.protected.iter().cloned());
            project.files.secret_configs.clone_from(&self.secret_configs);
        }
        Ok(projects)
    }

    fn top_level(&mut self, section: &Section, root: &Path, inherited: &Layer) -> Result<Stated> {
        let config = &section.file.config;
        let real_path = resolve_existing(&section.file.path);
        // The file tools guard files of the usual name wherever they are.
        if !real_path.ends_with(manifests::CONFIG) {
            self.secret_configs.extend(spells_out_secret(&real_path).then(|| real_path.clone()));
            self.protected.insert(real_path);
        }
        Ok(Stated {
            name: config.project.as_ref().map(|name| checked_name(section, "project", name)).transpose()?,
            title: config.name.clone(),
            description: config.description.clone(),
            stack: config.stack.clone(),
            resources: layer::resources(section, config.resources.as_ref())?,
            layer: Some(Layer::new(section, config.tools.as_ref(), root, inherited)?),
            keeps_own_commands: false,
        })
    }

    fn listed(&mut self, top: &Section, listed: &[ListedProject], common: &Stated) -> Result<Vec<Project>> {
        top.require(!listed.is_empty(), &["projects"], "it is empty. List a project, or remove the key.")?;
        let inherited = common.layer.clone().unwrap_or_default();
        let (mut projects, mut names) = (Vec::new(), HashSet::new());
        for (index, entry) in listed.iter().enumerate() {
            let prefix = ["projects", &index.to_string()];
            let root = top.path(&[prefix[0], prefix[1], "root"], &entry.root)?;
            let variables = Variables::new(self.environment, &[&root, self.workspace_root]);
            let section = Section { file: top.file, prefix: &prefix, variables, grants: self.grants };
            let name = checked_name(&section, "name", &entry.name)?;
            if !names.insert(name.clone()) {
                return Err(section.error(&["name"], Error::invalid(format!("two projects are named `{name}`"))));
            }
            let stated = Stated {
                name: Some(name),
                description: entry.description.clone(),
                stack: entry.stack.clone(),
                resources: layer::resources(&section, entry.resources.as_ref())?,
                layer: Some(Layer::new(&section, entry.tools.as_ref(), &root, &inherited)?),
                ..Stated::default()
            };
            let refusal = self.grants.reach(&top.file.path, &root).err();
            let folder = if refusal.is_none() { Folder::read(root.clone()) } else { Folder::unread(root.clone()) };
            let mut project = self.build(&folder, stated, &root);
            match refusal {
                Some(refusal) => close_until_trusted(&mut project, &refusal),
                None => project.broken = missing_root(&root),
            }
            for (name, path) in common.resources.iter().flatten() {
                if project.files.allowed_paths.iter().any(|allowed| path.starts_with(allowed)) {
                    project.resources.entry(name.clone()).or_insert_with(|| path.clone());
                }
            }
            projects.push(project);
        }
        Ok(projects)
    }

    fn discovered(&mut self, root: &Path, stated: Stated) -> Vec<Project> {
        let inherited = stated.layer.clone();
        let folder = Folder::read(root.into());
        let members = if self.shared { discover::members(&folder) } else { Vec::new() };
        let mut projects = vec![self.build(&folder, stated, root)];
        for member in members {
            let own =
                member.has(manifests::CONFIG).then(|| self.own_config(&member.path, inherited.as_ref())).transpose();
            let broken = own.as_ref().err().map(|error| error.message.clone());
            let plain = || Stated { layer: inherited.clone(), keeps_own_commands: true, ..Stated::default() };
            projects.push(Project { broken, ..self.build(&member, own.ok().flatten().unwrap_or_else(plain), root) });
        }
        name_apart(&mut projects, root);
        projects
    }

    /// Reads a discovered project's own config. A setting that it may not have breaks the project, so that it is
    /// noticed.
    fn own_config(&mut self, folder: &Path, inherited: Option<&Layer>) -> Result<Stated> {
        let file = ConfigFile::read(&folder.join(manifests::CONFIG))?;
        let variables = Variables::new(self.environment, &[folder, self.workspace_root]);
        let section = Section { file: &file, prefix: &[], variables, grants: self.grants };
        let stated = self.top_level(&section, folder, inherited.unwrap_or(&Layer::default()))?;
        if let Some(root) = &file.config.root {
            let problem = "a discovered project's root is its own folder. List it under `projects` instead.";
            section.require(section.path(&["root"], root)? == folder, &["root"], problem)?;
        }
        let mode = |file: &ConfigFile| file.config.auth.as_ref().and_then(|auth| auth.mode).unwrap_or_default();
        if mode(&file) != AuthMode::Auto && self.top.is_none_or(|top| mode(top.file) != mode(&file)) {
            let right_file = self.workspace_root.join(manifests::CONFIG);
            let problem = Error::invalid("approvals hold for a whole workspace");
            return Err(section.error(&["auth"], problem.hint(format!("Move `auth` to {}.", right_file.display()))));
        }
        let has_commands =
            file.config.tools.iter().flat_map(|tools| &tools.shell).any(|shell| shell.commands.is_some());
        Ok(Stated { keeps_own_commands: !has_commands, ..stated })
    }

    fn build(&mut self, folder: &Folder, stated: Stated, reach: &Path) -> Project {
        let own_variables = ENV_FILES
            .iter()
            .any(|name| folder.has(name))
            .then(|| Variables::new(self.own_environment, &[&folder.path, self.workspace_root]));
        let variables = own_variables.as_ref().unwrap_or(&self.root_variables);
        let database_url = stated.layer.is_none().then(|| variables.get(DATABASE_VARIABLE)).flatten();
        let surroundings =
            Surroundings { workspace_root: self.workspace_root, reach, database_url, shared: self.shared };
        let plugins_from = stated.layer.as_ref().and_then(|layer| layer.plugins_from.clone());
        let mut project = build(folder, stated, &surroundings, &mut self.above);
        if let Some(file) = plugins_from {
            self.grants.hold_plugins(&file, &mut project);
        }
        project
    }
}

/// Makes a project whose root waits for trust unusable, also for the tools that span the workspace.
pub fn close_until_trusted(project: &mut Project, refusal: &Error) {
    project.broken = Some(refusal.message.clone());
    project.files.allowed_paths.clear();
    project.files.directories.clear();
    project.resources.clear();
}

pub fn missing_root(root: &Path) -> Option<String> {
    let problem = match root.metadata() {
        Ok(metadata) if metadata.is_dir() => return None,
        Ok(_) => "is not a folder".into(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => "does not exist".into(),
        Err(error) => format!("cannot be opened: {error}"),
    };
    Some(format!("the root {} {problem}", root.display()))
}

fn checked_name(section: &Section, key: &str, name: &str) -> Result<String> {
    let name = name.trim();
    let is_valid = (1..=214).contains(&name.chars().count()) && !name.contains(char::is_control);
    section.require(is_valid, &[key], "a name has 1 to 214 printable characters")?;
    Ok(name.into())
}

/// Names by its path each member whose name another project has too. The first project keeps its name.
fn name_apart(projects: &mut [Project], root: &Path) {
    // A path may in turn be another project's name.
    for prefix in ["", "./"] {
        let mut uses = HashMap::<_, usize>::new();
        for project in projects.iter() {
            *uses.entry(project.name.clone()).or_default() += 1;
        }
        for project in projects.iter_mut().skip(1).filter(|project| uses[&project.name] > 1) {
            project.name = format!("{prefix}{}", project.root.trim_prefix(root).display());
        }
    }
}
