//! Where HEAD and its upstream are, and how far apart.

use bstr::ByteSlice;
use git2::Oid;

use super::changes::Indexed;
use crate::git::history::text;
use crate::git::repository::Repository;
use crate::git::revision::ahead_and_behind;
use crate::git::view::View;

#[derive(PartialEq)]
pub struct Position {
    /// The full name of its ref.
    branch: Option<Vec<u8>>,
    pub head: Option<Oid>,
    upstream: Option<Oid>,
}

impl Position {
    pub fn of(library: &git2::Repository, repository: &Repository) -> Option<Self> {
        let head = library.find_reference("HEAD").ok()?;
        let Ok(Some(branch)) = head.symbolic_target() else {
            return Some(Self { branch: None, head: Some(head.target()?), upstream: None });
        };
        let merges = format!("branch.{}.merge", branch.trim_start_matches("refs/heads/"));
        let upstream = match repository.config.get(&merges) {
            Some(_) => library.refname_to_id(library.branch_upstream_name(branch).ok()?.to_str().ok()?).ok(),
            None => None,
        };
        Some(Self { branch: Some(branch.into()), head: library.refname_to_id(branch).ok(), upstream })
    }

    /// Sets the branch, the commit and the distances in `indexed`, which has those of `earlier`.
    pub fn describe(&self, view: &View, earlier: &Self, indexed: &mut Indexed) -> Option<()> {
        (indexed.ahead, indexed.behind) = match self.head.zip(self.upstream) {
            Some((head, upstream)) if head == upstream => (0, 0),
            Some((head, _))
                if self.upstream == earlier.upstream && indexed.behind == 0 && is_child(view, head, earlier.head) =>
            {
                (indexed.ahead + 1, 0)
            }
            _ => ahead_and_behind(view, self.head, self.upstream).ok()?,
        };
        indexed.head = self.head;
        indexed.branch = match &self.branch {
            Some(name) => Some(text(name.strip_prefix(b"refs/heads/")?)),
            None => None,
        };
        Some(())
    }
}

/// Whether `parent` is the only parent of `commit`.
fn is_child(view: &View, commit: Oid, parent: Option<Oid>) -> bool {
    let parents =
        view.repository.in_process(|library| Some(Vec::from_iter(library.find_commit(commit).ok()?.parent_ids())));
    parent.is_some_and(|parent| parents == Some(vec![parent]))
}
