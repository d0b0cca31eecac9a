//! Switching on the `directories` toolset, by `ALLOWED_DIRECTORIES` or by `--tools`.

use std::path::{Path, PathBuf};

use base::settings::Project;
use base::toolset::Toolset;
use base::{Error, Result};

use crate::config::layer::absolute;

pub const VARIABLE: &str = "ALLOWED_DIRECTORIES";

/// The folders that the variable lists, if it is set. The list is never empty.
pub fn listed() -> Result<Option<Vec<PathBuf>>> {
    let Some(value) = std::env::var_os(VARIABLE) else { return Ok(None) };
    let refuse = |problem: &str| {
        Error::invalid(format!("{VARIABLE} {problem}")).hint("Give absolute paths joined by `:`, or unset it.")
    };
    let mut folders = Vec::new();
    for entry in value.to_string_lossy().split(':').map(str::trim).filter(|entry| !entry.is_empty()) {
        if !entry.starts_with('/') && !Path::new(entry).starts_with("~") {
            return Err(refuse(&format!("holds the relative path `{entry}`")));
        }
        folders.push(absolute(Path::new("/"), entry));
    }
    for folder in folders.iter().filter(|folder| !folder.is_dir()) {
        tracing::warn!("{VARIABLE} lists {}, which does not exist or is not a directory", folder.display());
    }
    if folders.is_empty() { Err(refuse("is set but lists no directory")) } else { Ok(Some(folders)) }
}

/// Without `listed` folders, the roots stay those of the file tools.
pub fn switch_on(project: &mut Project, listed: Option<&[PathBuf]>, has_config: bool) {
    if let Some(listed) = listed {
        let config_allows = has_config && project.toolsets.contains(&Toolset::Fs);
        let allowed = project.files.allowed_paths.iter().filter(|path| config_allows && !listed.contains(path));
        project.files.directories = listed.iter().chain(allowed).cloned().collect();
        project.files.listed_as = std::env::var(VARIABLE).ok();
    }
    project.toolsets.push(Toolset::Directories);
    let for_others = format!("the shared server was started with another {VARIABLE} than yours");
    match listed {
        Some(_) => project.off_because.insert(Toolset::Directories, for_others),
        None => project.off_because.remove(&Toolset::Directories),
    };
}
