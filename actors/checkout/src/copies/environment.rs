//! Leading a command into a copy: its folder, its variables, and what tools would share with the checkout.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::os::{as_name, bytes_of};
use base::paths::normalized;
use base::settings_file;
use bstr::ByteSlice;

use super::files::{Paths, write};
use super::site::Site;

/// Variables with these words in their names lead to the user's own files, even if those lie in the checkout.
const NOT_REPOINTED: [&str; 6] = ["HOME", "TMPDIR", "CACHE", "GOPATH", "BETTER_MCP_", "GIT_CONFIG"];
/// Each of Cargo's settings for where it builds, with the variables that override it, the strongest first.
const CARGO_FOLDERS: [(&str, &[&str]); 2] =
    [("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"]), ("build-dir", &["CARGO_BUILD_BUILD_DIR"])];
const PYTHON_HOOK: &str = include_str!("sitecustomize.py");

type Variables = BTreeMap<OsString, OsString>;

/// Puts beside the copy what [`repoint`] refers to.
pub fn prepare(site: &Site) -> io::Result<()> {
    write(&python_folder(site).join("sitecustomize.py"), PYTHON_HOOK)
}

pub fn repoint(site: &Site, command: &mut Command) {
    let relocation = site.relocation();
    let folder = command.get_current_dir().unwrap_or(&site.top).to_owned();
    let folder_in_copy = relocation.path(&folder).filter(|_| !folder.starts_with(&site.top)).unwrap_or(folder);
    let variables =
        Variables::from_iter(command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))));
    let mut python_path = python_folder(site).into_os_string();
    for (name, value) in &variables {
        let is_repointed = !NOT_REPOINTED.iter().any(|word| bytes_of(name).contains_str(word)) || name == "PYTHONHOME";
        let moved = relocation
            .bytes(bytes_of(value))
            .filter(|_| is_repointed && !bytes_of(value).contains_str(bytes_of(&site.top)));
        let value = moved.as_deref().map_or(&**value, as_name);
        command.env(name, value);
        if name == "PYTHONPATH" && !value.is_empty() {
            python_path.extend([OsStr::new(":"), value]);
        }
    }
    command
        .env("PYTHONPATH", python_path)
        .env("BETTER_MCP_ORIGINAL", site.original())
        .env("BETTER_MCP_COPY", &site.top);
    for variable in shared_cargo_folders(site, &variables) {
        command.env(variable, cargo_folder(site));
    }
    command.env("PWD", &folder_in_copy).current_dir(folder_in_copy);
}

/// The variables for those of Cargo's folders that lie outside the checkout. Cargo tells packages apart by their path
/// in the workspace and judges files by time, so it would take one checkout's build for the other's.
pub fn shared_cargo_folders(site: &Site, variables: &Variables) -> Vec<&'static str> {
    let variable = |name: &str| variables.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = &site.view.door().project.root;
    let cargo_home = variable("CARGO_HOME").or_else(|| Some(variable("HOME")?.join(".cargo")));
    let folders = root.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home);
    let read = |file: PathBuf| Some((settings_file::read(&file).ok()?.parse::<toml::Table>().ok()?, file));
    let configs = Vec::from_iter(
        folders.flat_map(|folder| ["config.toml", "config"].map(|name| folder.join(name))).filter_map(read),
    );
    let is_shared = |(key, names): &&(&str, &[&str])| {
        let configured = |(config, file): &(toml::Table, PathBuf)| {
            Some(file.parent()?.parent()?.join(config.get("build")?.get(key)?.as_str()?))
        };
        match names.iter().find_map(|name| variable(name)) {
            Some(folder) => !normalized(&root.join(folder)).starts_with(site.original()),
            // A path in a file is not repointed, so an absolute one is shared wherever it leads.
            None => configs.iter().find_map(|config| Some((configured(config)?, config))).is_some_and(
                |(folder, (config, file))| {
                    let is_absolute = config["build"][key].as_str().is_some_and(|path| path.starts_with(['/', '{']));
                    is_absolute
                        || !file.starts_with(site.original())
                        || !normalized(&folder).starts_with(site.original())
                },
            ),
        }
    };
    CARGO_FOLDERS.iter().filter(is_shared).map(|(_, names)| names[0]).collect()
}

/// Whether Cargo has built in one of these folders of the copy, or in the one beside it.
pub fn has_cargo_build(site: &Site, folders: &Paths) -> bool {
    let mut folders = folders.iter().map(|folder| site.top.join(folder)).chain([cargo_folder(site)]);
    folders.any(|folder| folder.join(".rustc_info.json").exists())
}

fn cargo_folder(site: &Site) -> PathBuf {
    beside(&site.top, ".cargo-build")
}

fn python_folder(site: &Site) -> PathBuf {
    beside(&site.top, ".python-path")
}

fn beside(top: &Path, name: &str) -> PathBuf {
    top.with_file_name(name)
}
