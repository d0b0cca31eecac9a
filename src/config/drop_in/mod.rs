//! The two servers that this one can stand in for: `mcp-memory`, and a file server set up by `ALLOWED_DIRECTORIES`.

mod directories;
pub mod memory;

use std::path::PathBuf;

use base::Result;
use base::home::is_too_wide;
use base::settings::Project;
use base::toolset::Toolset;

/// What the command line and the environment ask of them.
#[derive(Clone, Copy)]
pub struct DropIns<'a> {
    /// `--tools`.
    pub tools: Option<&'a [Toolset]>,
    /// `--workspace`. A shared server is never only a drop-in.
    pub shared: bool,
}

pub fn lists_directories() -> bool {
    std::env::var_os(directories::VARIABLE).is_some()
}

impl DropIns<'_> {
    pub fn is_memory(self) -> bool {
        !self.shared && self.tools == Some(&[Toolset::Memory])
    }

    /// Whether no tool reaches beyond the listed directories.
    pub fn reaches_only_directories(self, has_config: bool) -> bool {
        let names_no_others = self.tools.unwrap_or_default().iter().all(|toolset| *toolset == Toolset::Directories);
        !has_config && !self.shared && names_no_others && lists_directories()
    }

    /// The one toolset of a server that serves no project.
    pub fn only_toolset(self, has_config: bool) -> Option<Toolset> {
        if self.is_memory() {
            return Some(Toolset::Memory);
        }
        (self.tools.is_none() && self.reaches_only_directories(has_config)).then_some(Toolset::Directories)
    }

    pub fn listed_directories(self) -> Result<Option<Vec<PathBuf>>> {
        if self.is_memory() { Ok(None) } else { directories::listed() }
    }

    /// Clients start a file server in `/` or the home folder, and then a listed directory stands in for that.
    pub fn usable_start(self, start: PathBuf, listed: Option<&[PathBuf]>, has_config: bool) -> PathBuf {
        match listed {
            Some(listed) if self.reaches_only_directories(has_config) && is_too_wide(&start) => {
                listed.iter().find(|folder| folder.is_dir()).unwrap_or(&listed[0]).clone()
            }
            _ => start,
        }
    }

    pub fn adapt(self, project: &mut Project, listed: Option<&[PathBuf]>, has_config: bool) {
        let names_directories = !self.shared && self.tools.unwrap_or_default().contains(&Toolset::Directories);
        if listed.is_some() || names_directories {
            directories::switch_on(project, listed, has_config);
        }
        if self.reaches_only_directories(has_config) {
            project.files.allowed_paths.clone_from(&project.files.directories);
        }
        if let Some(only) = self.only_toolset(has_config) {
            let others = Toolset::SWITCHED.into_iter().filter(|toolset| *toolset != only);
            let reason = format!("this server has only `{}`", only.key());
            project.off_because = others.map(|toolset| (toolset, reason.clone())).collect();
            project.toolsets = vec![only];
            project.resources.clear();
        }
        if self.is_memory() {
            project.files.directories.clear();
        }
    }
}
