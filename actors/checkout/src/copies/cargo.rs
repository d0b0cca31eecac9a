//! Keeping a copy's Cargo builds apart from the checkout's.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use base::paths::normalized;
use base::settings_file;

use super::files::Paths;
use super::site::Site;

/// Each of Cargo's settings for where it builds, with the variables that override it, the strongest first.
const CARGO_FOLDERS: [(&str, &[&str]); 2] =
    [("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"]), ("build-dir", &["CARGO_BUILD_BUILD_DIR"])];

/// The variables for those of Cargo's folders that lie outside the checkout. Cargo tells packages apart by their path
/// in the workspace and judges files by time, so it would take one checkout's build for the other's.
pub fn shared_cargo_folders(site: &Site, variables: &BTreeMap<OsString, OsString>) -> Vec<&'static str> {
    let variable = |name: &str| variables.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = &site.view.door().project.root;
    let cargo_home = variable("CARGO_HOME").or_else(|| Some(variable("HOME")?.join(".cargo")));
    let folders = root.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home);
    let read = |file: PathBuf| Some((settings_file::read(&file).ok()?.parse::<toml::Table>().ok()?, file));
    let configs = Vec::from_iter(
        folders.flat_map(|folder| ["config.toml", "config"].map(|name| folder.join(name))).filter_map(read),
    );
    let is_shared = |(key, names): &&(&str, &[&str])| {
        let is_in_checkout = |folder: &Path| normalized(folder).starts_with(site.original());
        if let Some(folder) = names.iter().find_map(|name| variable(name)) {
            return !is_in_checkout(&root.join(folder));
        }
        let setting = configs.iter().find_map(|(config, file)| {
            Some((config.get("build")?.get(key)?.as_str()?, file.parent()?.parent()?, file))
        });
        let Some((folder, relative_to, file)) = setting else { return false };
        // A path in a file is not repointed, so an absolute one is shared wherever it leads.
        folder.starts_with(['/', '{'])
            || !file.starts_with(site.original())
            || !is_in_checkout(&relative_to.join(folder))
    };
    CARGO_FOLDERS.iter().filter(is_shared).map(|(_, names)| names[0]).collect()
}

/// Whether Cargo has built in one of these folders of the copy, or in the one beside it.
pub fn has_cargo_build(site: &Site, folders: &Paths) -> bool {
    let mut folders = folders.iter().map(|folder| site.top.join(folder)).chain([cargo_folder(site)]);
    folders.any(|folder| folder.join(".rustc_info.json").exists())
}

pub fn cargo_folder(site: &Site) -> PathBuf {
    site.top.with_file_name(".cargo-build")
}
