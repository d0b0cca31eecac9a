//! Making the commit that holds two others. It changes no ref, index or working file.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use base::error::Context;
use base::{Error, Result};
use bstr::{BString, ByteSlice};
use git2::Oid;

use super::tip::{Tip, merge_base};
use crate::commit::{Committer, HookSite, Operation};
use crate::copies::Wanted;
use crate::git::View;

const BEFORE: [&str; 3] = ["pre-merge-commit", "prepare-commit-msg", "commit-msg"];
const AFTER: &str = "post-merge";

/// The order of a merge commit's parents. The first is the branch that is merged into.
#[derive(Clone, Copy, PartialEq)]
pub enum Parents {
    OursFirst,
    TheirsFirst,
}

pub enum Combined {
    /// One of the two, if it holds the other already.
    Commit(Oid),
    Conflict(Conflict),
}

pub struct Conflict {
    pub paths: BTreeSet<BString>,
    /// With markers in those files.
    pub(super) tree: Oid,
    pub(super) theirs: Oid,
    /// The versions of those files, as `git update-index --index-info` takes them.
    pub(super) sides: Vec<u8>,
}

/// `ours` is what the committer has checked out.
pub fn combine(committer: &Committer, ours: &Tip, theirs: Oid, parents: Parents, message: &str) -> Result<Combined> {
    let (view, config) = (&committer.view, &committer.view.repository.config);
    let [into, from] = if parents == Parents::OursFirst { [ours.commit, theirs] } else { [theirs, ours.commit] };
    let base = merge_base(view, [into, from])?;
    if base == from {
        return Ok(Combined::Commit(into));
    }
    if config.is_on("merge.verifysignatures", false) {
        let unsigned = |error: Error| {
            Error::denied(format!(
                "Nothing was merged: {from} has no good signature, which merge.verifySignatures asks for. {error}"
            ))
        };
        view.git(&["verify-commit", &from.to_string()]).output().map_err(unsigned)?;
    }
    if base == into && config.is_on("merge.ff", true) {
        return Ok(Combined::Commit(from));
    }
    if config.get("merge.ff") == Some("only") {
        return Err(Error::conflict("Nothing was merged: the branches have diverged, and merge.ff is `only`")
            .hint(format!("Rebase first, with `git rebase {theirs}`.")));
    }
    let tree = match merged_tree(view, theirs)? {
        Ok(tree) => tree,
        Err(conflict) => return Ok(Combined::Conflict(conflict)),
    };
    let message = committer.cleaned(&run_hooks(committer, ours, theirs, tree, message)?)?;
    committer.make(tree, Some(into), Some(&Operation::Merge(vec![from])), &message).map(Combined::Commit)
}

/// Markers call our side `HEAD`. If that has moved meanwhile, the checkout does not follow the result.
fn merged_tree(view: &View, theirs: Oid) -> Result<Result<Oid, Conflict>> {
    // Only in this form does git tell a conflict from a failure by what it prints.
    let merge = view.git(&["merge-tree", "--stdin", "--no-messages"]).input(format!("HEAD {theirs}\n").as_bytes());
    let output = merge.output()?;
    let [is_clean, tree, sides @ ..] = &Vec::from_iter(output.split_str("\0").filter(|field| !field.is_empty()))[..]
    else {
        return Err(Error::failed("git merge-tree printed something unexpected"));
    };
    let tree = view.repository.parse_id(tree)?;
    let paths = sides.iter().filter_map(|side| Some(side.split_once_str("\t")?.1.into())).collect();
    let sides = sides.iter().flat_map(|side| [side, &b"\0"[..]].concat()).collect();
    Ok(if *is_clean == b"1" { Ok(tree) } else { Err(Conflict { paths, tree, theirs, sides }) })
}

/// Gives the message as they leave it. As with git, what they do to files is no part of the merge.
fn run_hooks(committer: &Committer, ours: &Tip, theirs: Oid, tree: Oid, message: &str) -> Result<String> {
    if !BEFORE.iter().any(|name| committer.has_hook(name)) {
        return Ok(message.into());
    }
    let copy = committer.borrow(&Wanted { tree, head: Some(ours.commit), branch: ours.branch.clone() })?;
    let (git_dir, site) = (copy.git_dir().to_owned(), HookSite::Copy(copy.into()));
    let (file, [check_tree, prepare, check_message]) = (git_dir.join("MERGE_MSG"), BEFORE);
    committer.run_hook(&site, check_tree, &[], &[])?;
    mark_as_merging(&git_dir, theirs, message)?;
    committer.run_hook(&site, prepare, &[&file, Path::new("merge")], &[])?;
    committer.run_hook(&site, check_message, &[&file], &[])?;
    Ok(fs::read(&file).context("Cannot read the merge's message")?.to_str_lossy().into())
}

/// Leaves the files by which git knows that a merge is under way.
pub(super) fn mark_as_merging(git_dir: &Path, theirs: Oid, message: &str) -> Result<()> {
    let files =
        [("MERGE_MSG", format!("{message}\n")), ("MERGE_MODE", String::new()), ("MERGE_HEAD", format!("{theirs}\n"))];
    files
        .iter()
        .try_for_each(|(name, text)| fs::write(git_dir.join(name), text).context(format_args!("Cannot write {name}")))
}

pub fn has_post_merge_hook(committer: &Committer) -> bool {
    committer.has_hook(AFTER)
}

/// In the checkout itself, since such a hook is there to bring its dependencies up to date.
pub fn run_post_merge_hook(committer: &Committer) -> Result<()> {
    let is_squash = Path::new("0");
    let committer = Committer { upshot: "The merge stands", ..committer.clone() };
    committer.run_hook(&HookSite::Checkout(None), AFTER, &[is_squash], &[])
}
