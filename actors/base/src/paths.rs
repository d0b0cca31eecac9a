//! Working with the text of paths.

use std::path::{Component, Path, PathBuf};

use crate::error::clip;
use crate::os::into_path;
use crate::{Error, Result};

/// A path as a caller spells it: relative, absolute, `~/…` or `file://…`.
pub fn spelled(given: &str) -> Result<PathBuf> {
    if let Some(url) = given.strip_prefix("file://") {
        let path = url.strip_prefix("localhost").unwrap_or(url);
        if !path.starts_with('/') {
            return Err(Error::invalid(format!("`{}` names a host", clip(given, 300)))
                .hint("A local file's URL has three slashes: file:///folder/file."));
        }
        return Ok(into_path(percent_encoding::percent_decode_str(path).collect()));
    }
    match given.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => dirs::home_dir()
            .map(|home| home.join(rest.trim_start_matches('/')))
            .ok_or_else(|| Error::invalid("There is no home folder for `~`").hint("Give the full path.")),
        None => Ok(given.into()),
    }
}

/// An absolute path as seen from the folder `root`, such as `../web/a.ts`.
pub fn relative(path: &Path, root: &Path) -> String {
    let mut bases = root.ancestors().enumerate();
    let Some((ups, rest)) = bases.find_map(|(ups, base)| Some((ups, path.strip_prefix(base).ok()?))) else {
        return path.to_string_lossy().into_owned();
    };
    let shown = "../".repeat(ups) + &rest.to_string_lossy();
    match shown.as_str() {
        "" => ".".into(),
        _ if shown == "~" || shown.starts_with("~/") => format!("./{shown}"),
        _ => shown.strip_suffix('/').map(String::from).unwrap_or(shown),
    }
}

/// An absolute path with `.` and `..` taken out, without a look at the disk.
pub fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
