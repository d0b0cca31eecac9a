//! What a diff compares.

use base::{Error, Result};
use bstr::{BString, ByteSlice};
use git2::Oid;

use crate::git::command::MAX_PATHSPECS;
use crate::git::revision::{self, Range};
use crate::git::status::Changes;
use crate::git::view::{View, is_within};

/// Two states of the files in `paths`.
pub struct Comparison<'a> {
    /// A commit, or the empty tree.
    pub old: Oid,
    pub new: State,
    pub paths: Vec<BString>,
    pub context: Option<u32>,
    /// All that differs from `old`, if that is HEAD and the watcher knows.
    pub known: Option<&'a Changes>,
}

/// The newer side of a comparison.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// Or a tree.
    Commit(Oid),
    Index,
    WorkingTree,
}

impl Comparison<'_> {
    /// The old and the new side that a ref or a range stands for. `staged` asks for the index as the new one.
    pub fn sides(view: &View, target: Option<&str>, staged: bool) -> Result<(Oid, State)> {
        let repository = &view.repository;
        let empty_tree = revision::empty_tree(view)?;
        let commit = |spelling: &str| revision::commit(view, spelling);
        let old = |spelling| match spelling {
            "HEAD" => Ok(revision::head(view)?.unwrap_or(empty_tree)),
            _ if spelling == empty_tree.to_string() => Ok(empty_tree),
            _ => commit(spelling),
        };
        let target = revision::or_head(target);
        match Range::parse(target) {
            None => Ok((old(target)?, if staged { State::Index } else { State::WorkingTree })),
            Some(_) if staged => Err(Error::invalid("`staged` compares the index with one commit, not a range")
                .hint("Leave out `staged`, or pass a single ref as `target`.")),
            Some(Range { from, to, symmetric: false }) => Ok((old(from)?, State::Commit(commit(to)?))),
            Some(Range { from, to, symmetric: true }) => {
                let (from, to) = (commit(from)?, commit(to)?);
                let ends = repository.remember(format!("{from}...{to}"), || {
                    view.git(&["rev-parse", &format!("{from}...{to}")]).output()
                })?;
                let base = ends.lines().find_map(|line| line.strip_prefix(b"^")).ok_or_else(|| {
                    Error::invalid(format!("The ends of `{target}` have no commit in common")).hint("Use two dots.")
                })?;
                Ok((repository.parse_id(base)?, State::Commit(to)))
            }
        }
    }

    pub(super) fn is_known_empty(&self) -> bool {
        self.known.is_some_and(|known| !known.tracked().iter().any(|path| self.covers(path)))
    }

    pub(super) fn covers(&self, path: &[u8]) -> bool {
        self.paths.iter().any(|asked| is_within(path, asked))
    }

    /// The same comparison, sparing git a look at files that are known to be unchanged.
    pub(super) fn narrowed(&self) -> Self {
        let changed = self.known.map(|known| known.tracked().into_iter().filter(|path| self.covers(path)).cloned());
        let paths = changed.map(Vec::from_iter).filter(|paths| (1..=MAX_PATHSPECS).contains(&paths.len()));
        Self { paths: paths.unwrap_or_else(|| self.paths.clone()), ..*self }
    }
}
