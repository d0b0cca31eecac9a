//! Leading a command into a copy: its folder, its variables, and what tools would share with the checkout.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use base::home::Home;
use base::os::{as_name, as_path, bytes_of};
use base::repository::Linked;
use base::settings::Workspace;
use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::cargo::{cargo_folder, shared_cargo_folders};
use super::files::write;
use super::relocation::Relocation;
use super::site::Site;
use crate::temporary::temporary_name;

/// Variables with these words in their names lead to the user's own files, even if those lie in the checkout.
const NOT_REPOINTED: [&str; 6] = ["HOME", "TMPDIR", "CACHE", "GOPATH", "BETTER_MCP_", "GIT_CONFIG"];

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
