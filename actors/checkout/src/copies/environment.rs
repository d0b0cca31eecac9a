//! Leading a command into a copy: its folder, its variables, and what tools would share with the checkout.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

use base::home::Home;
use base::os::{as_name, as_path, bytes_of};
use base::paths::normalized;
use base::repository::Linked;
use base::settings::Workspace;
use base::settings_file;
use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::files::{Paths, write};
use super::relocation::Relocation;
use super::site::Site;
use crate::temporary::temporary_name;

/// Variables with these words in their names lead to the user's own files, even if those lie in the checkout.
const NOT_REPOINTED: [&str; 6] = ["HOME", "TMPDIR", "CACHE", "GOPATH", "BETTER_MCP_", "GIT_CONFIG"];
/// Each of Cargo's settings for where it builds, with the variables that override it, the strongest first.
const CARGO_FOLDERS: [(&str, &[&str]); 2] =
    [("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"]), ("build-dir", &["CARGO_BUILD_BUILD_DIR"])];
const PYTHON_HOOK: &str = include_str!("sitecustomize.py");

type Variables = BTreeMap<OsString, OsString>;

pub fn lead_into_copy(site: &Site, command: &mut Command) {
    let relocation = site.relocation();
    for variable in shared_cargo_folders(site, &variables_of(command)) {
        command.env(variable, cargo_folder(site));
    }
    repoint_variables(command, &relocation, |_| true);
    hook_into_python(command, &relocation, &site.view.door().workspace.home);
    let folder = command.get_current_dir().filter(|folder| !folder.starts_with(&site.top));
    let folder = folder.and_then(|folder| relocation.path(folder)).unwrap_or_else(|| site.top.clone());
    command.env("PWD", &folder).current_dir(folder);
}

/// An agent that has moved to a worktree still has the main checkout's environment active, and its programs on `PATH`.
/// This gives a command of a linked worktree that worktree's own, where it has them.
pub fn lead_into_worktree(workspace: &Workspace, command: &mut Command) {
    if let Some(Linked { top, main }) = &workspace.linked {
        let relocation = Relocation::new(main, top);
        repoint_variables(command, &relocation, |moved| as_path(moved).exists());
        hook_into_python(command, &relocation, &workspace.home);
    }
}

fn variables_of(command: &Command) -> Variables {
    command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
}

/// Each part of a list such as `PATH` is moved by itself, if its new form `is_wanted`.
fn repoint_variables(command: &mut Command, relocation: &Relocation, is_wanted: impl Fn(&[u8]) -> bool) {
    let repointed = |part: &[u8]| {
        // The new folder may lie inside the old one.
        let moved =
            relocation.bytes(part).filter(|moved| !part.contains_str(bytes_of(relocation.to())) && is_wanted(moved));
        moved.unwrap_or_else(|| part.into())
    };
    for (name, value) in variables_of(command) {
        if name == "PYTHONHOME" || !NOT_REPOINTED.iter().any(|word| bytes_of(&name).contains_str(word)) {
            command.env(name, as_name(&bstr::join(":", bytes_of(&value).split_str(":").map(repointed))));
        }
    }
}

/// Makes Python load [`PYTHON_HOOK`] at its start.
fn hook_into_python(command: &mut Command, relocation: &Relocation, home: &Home) {
    let folder = home.path().join("python").join(format!("{:016x}", xxh3_64(PYTHON_HOOK.as_bytes())));
    let (hook, draft) = (folder.join("sitecustomize.py"), folder.join(temporary_name()));
    if !hook.exists()
        && let Err(error) = write(&draft, PYTHON_HOOK).and_then(|()| std::fs::rename(&draft, &hook))
    {
        tracing::warn!("Cannot write {}: {error}", hook.display());
    }
    let variables = variables_of(command);
    for (name, first) in [("PYTHONPATH", folder.as_path()), ("BETTER_MCP_ORIGINALS", relocation.from())] {
        let rest = variables.get(OsStr::new(name)).filter(|rest| !rest.is_empty()).map(bytes_of);
        command.env(name, as_name(&bstr::join(":", [bytes_of(first)].into_iter().chain(rest))));
    }
    command.env("BETTER_MCP_COPY", relocation.to());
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
    site.top.with_file_name(".cargo-build")
}
