//! The branches that a repository's worktrees are on: where each is, and where a new one starts.

use std::fs;
use std::path::{Path, PathBuf};

use base::error::clip;
use base::os::as_path;
use base::os::files::is_writable;
use base::repository::{Worktree, main_checkout, top_of, worktrees};
use base::{Error, Result};
use bstr::ByteSlice;

use crate::git::command::check_argument;
use crate::git::{View, revision};

const MAX_FOLDER_CHARS: usize = 60;
const FOLDER_ENDING: &str = ".worktrees";

/// The worktrees of the repository, each with its branch.
pub fn worktrees_of(view: &View) -> Result<Vec<Worktree>> {
    let mut all = worktrees(&view.repository.top);
    // Only git reads a reftable.
    if view.repository.common_dir.join("reftable").exists() {
        let listing = view.git(&["for-each-ref", "--format=%(refname:lstrip=2) %(worktreepath)%00", "refs/heads"]);
        for (branch, path) in listing.output()?.split_str("\0\n").filter_map(|line| line.split_once_str(" ")) {
            let holder = all.iter_mut().find(|worktree| worktree.path == as_path(path));
            holder.into_iter().for_each(|worktree| worktree.branch = Some(branch.to_str_lossy().into()));
        }
    }
    Ok(all)
}

/// Refuses what git would not take for a new branch's name, or would take for something else.
pub fn check_name(branch: &str) -> Result<()> {
    check_argument("branch", branch)?;
    if branch == "@" || branch.starts_with("refs/") || !git2::Branch::name_is_valid(branch).unwrap_or(false) {
        return Err(Error::invalid(format!("`{}` is not a valid name for a branch", clip(branch, 100))));
    }
    Ok(())
}

/// What a new worktree's branch is to be made from, in words that mean the same in `source`, the checkout that is
/// copied, as `from` does in the caller's own. `None` where the branch exists, here or on a remote.
pub fn start_of(branch: &str, from: Option<&str>, own: &View, source: &View) -> Result<Option<String>> {
    let known = [format!("refs/heads/{branch}"), format!("refs/remotes/*/{branch}")];
    let found = own.git(&["for-each-ref", "--format=%(refname)"]).args(&known).line()?;
    if from.is_none() && found.lines().any(|name| name == known[0] || name.starts_with("refs/remotes/")) {
        return Ok(None);
    }
    let spelling = revision::or_head(from);
    let commit = revision::commit(own, spelling)?;
    // A remote's branch stays one, so that git makes it the upstream.
    let is_alike = revision::commit(source, spelling).is_ok_and(|there| there == commit) && !spelling.starts_with(':');
    Ok(Some(if is_alike { spelling.into() } else { commit.to_string() }))
}

/// Where a branch's new worktree goes. That is outside the checkout, whose test runners and compilers would find it.
pub fn place_for(branch: &str, source: &View) -> PathBuf {
    let top = &source.repository.top;
    let parent = top.parent().filter(|parent| is_writable(parent));
    let folder = match (parent, main_checkout(top)) {
        (Some(parent), None) => parent.into(),
        (Some(_), Some(_)) => top.with_added_extension(FOLDER_ENDING.trim_start_matches('.')),
        (None, _) => top.join(FOLDER_ENDING),
    };
    // Scripts do not quote the paths that they are installed under.
    let plain = |c: char| if c.is_alphanumeric() || "._".contains(c) { c } else { '-' };
    let name: String = branch.chars().take(MAX_FOLDER_CHARS).map(plain).collect();
    let numbered = (2..).map(|number| folder.join(format!("{name}-{number}")));
    let mut places = [folder.join(&name)].into_iter().chain(numbered);
    places.find(|place| place.symlink_metadata().is_err()).expect("the numbers do not run out")
}

/// Keeps the folder of our worktrees out of the status of a repository around it, and removes it once it is empty.
pub fn tidy_around(worktree: &Path) {
    let Some(folder) = worktree.parent().filter(|folder| folder.to_string_lossy().ends_with(FOLDER_ENDING)) else {
        return;
    };
    let rules = folder.join(".gitignore");
    if folder.read_dir().into_iter().flatten().flatten().all(|entry| entry.path() == rules) {
        _ = fs::remove_file(rules);
        _ = fs::remove_dir(folder);
    } else if top_of(folder).is_some() && !rules.exists() {
        _ = fs::write(rules, "*\n");
    }
}
