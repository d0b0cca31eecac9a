//! `git_diff`, and the patches that `git_show` and a commit's preview share with it.

mod plain;
mod printed;
mod reply;

use std::sync::Arc;

use base::work::Work;
use base::{Error, Result};
use bstr::{BString, ByteSlice};
use git2::Oid;
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::GitActor;
use super::command::MAX_PATHSPECS;
use super::revision::{self, Range};
use super::status::{self, Changes};
use super::view::{View, is_within};

pub use self::reply::GitDiff;

/// More than any file has lines, and safe to add to in git's integers.
const MAX_CONTEXT: u32 = 100_000_000;

/// Show uncommitted changes, or those between commits.
#[derive(Deserialize, JsonSchema)]
pub struct Diff {
    /// HEAD, another ref, a..b or a...b.
    target: Option<String>,
    #[serde(default)]
    staged: bool,
    path: Option<String>,
    #[serde(default)]
    stat: bool,
    context: Option<u32>,
}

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

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Commit(Oid),
    Index,
    WorkingTree,
}

/// One changed file.
pub struct FilePatch {
    pub path: BString,
    /// The old path of a file that was renamed or copied.
    pub from: Option<BString>,
    /// `None` when there was no room for it.
    pub text: Option<String>,
}

impl FilePatch {
    /// Hides the secrets that either side has and HEAD lacks.
    fn mask(&mut self, view: &View) {
        let Some(text) = &mut self.text else { return };
        for path in [&self.path].into_iter().chain(&self.from) {
            let both_sides = || {
                let hunks = text.split_inclusive('\n').skip_while(|line| !line.starts_with("@@"));
                // Git repeats an earlier line after a hunk's numbers.
                let content =
                    |line| str::strip_prefix(line, "@@").map_or(line.get(1..), |rest| Some(rest.split_once("@@")?.1));
                Some(hunks.filter_map(content).collect::<String>())
            };
            view.door.new_secrets_in(&view.absolute(path), both_sides).mask_in_place(text);
            view.door.new_secrets_at(&view.absolute(path)).mask_in_place(text);
        }
    }
}

impl Tool for Diff {
    const NAME: &str = "git_diff";
    const EFFECT: Effect = Effect::Reads;
    type Owner = GitActor;
    type Reply = GitDiff;

    fn start(self, git: &mut GitActor, call: Call) -> Result<Work<GitDiff>> {
        let worktrees = git.worktrees.clone();
        if revision::or_head(self.target.as_deref()) != "HEAD" {
            return Ok(Work::blocking(move || self.answer(&worktrees.view(self.path.as_deref(), &call)?, None)));
        }
        Ok(Work::future(async move {
            let (path, caller) = (self.path.clone(), call.clone());
            let find = move || worktrees.holding(path.as_deref(), &caller);
            let worktree = Work::blocking_unless(self.path.is_none(), find).await?;
            let decide = move |view: &View, known: Option<Arc<Changes>>| match &known {
                Some(known) if known.tracked().len() <= plain::MAX_FILES => {
                    self.answer(view, Some(known)).map(Work::done)
                }
                _ => {
                    let view = view.clone();
                    Ok(view.call.clone().heavy(move || self.answer(&view, known.as_deref())))
                }
            };
            status::with_changes(worktree, call, decide).await?.await
        }))
    }
}

impl Diff {
    fn answer(&self, view: &View, known: Option<&Changes>) -> Result<GitDiff> {
        let (old, new) = self.ends(view)?;
        let paths = match &self.path {
            Some(path) => vec![view.locate(path)?],
            None => view.roots()?,
        };
        let comparison = Comparison { old, new, paths, context: self.context.map(|n| n.min(MAX_CONTEXT)), known };
        let budget = view.call.budget;
        let diff = if self.stat {
            let (files, stat) = comparison.stat(view)?;
            GitDiff::of_stat(view, &files, &stat, budget)
        } else {
            GitDiff::of(view, comparison.patches(view, budget)?, budget)
        };
        if diff.truncated {
            view.call.notice(
                "The diff was truncated (limits.replyChars). Pass `path` for a file or folder that was left out. If one \
                 file's patch is too long, lower `context`, or read its versions with git_show and fs_read.",
            );
        }
        if let (Some(_), [path]) = (&self.path, &comparison.paths[..]) {
            if let Some(hint) = view.submodule_hint(path) {
                view.call.notice(hint);
            } else if diff.files.is_empty() {
                explain_nothing(view, path, new)?;
            }
        }
        Ok(diff)
    }

    fn ends(&self, view: &View) -> Result<(Oid, State)> {
        let View { repository, call, .. } = view;
        let empty_tree = revision::empty_tree(repository)?;
        let commit = |spelling: &str| revision::commit(repository, spelling, call);
        let old = |spelling| match spelling {
            "HEAD" => Ok(revision::head(repository, call)?.unwrap_or(empty_tree)),
            _ if spelling == empty_tree.to_string() => Ok(empty_tree),
            _ => commit(spelling),
        };
        let target = revision::or_head(self.target.as_deref());
        match Range::parse(target) {
            None => Ok((old(target)?, if self.staged { State::Index } else { State::WorkingTree })),
            Some(_) if self.staged => Err(Error::invalid("`staged` compares the index with one commit, not a range")
                .hint("Leave out `staged`, or pass a single ref as `target`.")),
            Some(Range { from, to, symmetric: false }) => Ok((old(from)?, State::Commit(commit(to)?))),
            Some(Range { from, to, symmetric: true }) => {
                let (from, to) = (commit(from)?, commit(to)?);
                let ends = repository.remember(format!("{from}...{to}"), || {
                    repository.git(&["rev-parse", &format!("{from}...{to}")]).output(call)
                })?;
                let base = ends.lines().find_map(|line| line.strip_prefix(b"^")).ok_or_else(|| {
                    Error::invalid(format!("The ends of `{target}` have no commit in common")).hint("Use two dots.")
                })?;
                Ok((repository.parse_id(base)?, State::Commit(to)))
            }
        }
    }
}

/// An empty diff of a path that git does not follow must not pass for "unchanged".
fn explain_nothing(view: &View, path: &BString, new: State) -> Result<()> {
    let untracked = || {
        let others = view.repository.git(&["ls-files", "--others", "--exclude-standard", "--directory"]);
        others.paths([path]).output(&view.call)
    };
    if new == State::WorkingTree && !untracked()?.is_empty() {
        view.call.notice("Untracked files are in no diff. git_status lists them, and fs_read shows them.");
    }
    Ok(())
}

impl Comparison<'_> {
    /// The changed files that the call may see, with as many of their patches as `budget` has room for.
    pub fn patches(&self, view: &View, budget: usize) -> Result<Vec<FilePatch>> {
        let patches = match plain::patches(view, self, budget) {
            Some(patches) => patches,
            None => printed::patches(view, &self.narrowed(), budget)?,
        };
        let mut patches = visible(view, patches);
        patches.iter_mut().for_each(|patch| patch.mask(view));
        Ok(patches)
    }

    fn stat(&self, view: &View) -> Result<(Vec<FilePatch>, String)> {
        let (files, table) =
            if self.is_known_empty() { Default::default() } else { printed::stat(view, &self.narrowed())? };
        Ok((visible(view, files), table))
    }

    fn is_known_empty(&self) -> bool {
        self.known.is_some_and(|known| !known.tracked().iter().any(|path| self.covers(path)))
    }

    fn covers(&self, path: &[u8]) -> bool {
        self.paths.iter().any(|asked| is_within(path, asked))
    }

    /// The same comparison, sparing git a look at files that are known to be unchanged.
    fn narrowed(&self) -> Self {
        let changed = self.known.map(|known| known.tracked().into_iter().filter(|path| self.covers(path)).cloned());
        let paths = changed.map(Vec::from_iter).filter(|paths| (1..=MAX_PATHSPECS).contains(&paths.len()));
        Self { paths: paths.unwrap_or_else(|| self.paths.clone()), ..*self }
    }
}

fn visible(view: &View, mut files: Vec<FilePatch>) -> Vec<FilePatch> {
    files.retain(|file| view.admits(&file.path) && file.from.as_ref().is_none_or(|from| view.admits(from)));
    files
}

/// The line that opens a file's patch.
fn header(from: &[u8], to: &[u8]) -> Vec<u8> {
    [b"diff --git ", &quoted("a/", from)[..], b" ", &quoted("b/", to), b"\n"].concat()
}

/// A path as git writes it in a patch: as a C string if it holds a quote, a backslash or a control character.
fn quoted(prefix: &str, path: &[u8]) -> Vec<u8> {
    let mut name = prefix.as_bytes().to_vec();
    for &byte in path {
        match byte {
            b'"' | b'\\' => name.extend([b'\\', byte]),
            7..=13 => name.extend([b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
            _ if byte.is_ascii_control() => name.extend(format!("\\{byte:03o}").bytes()),
            _ => name.push(byte),
        }
    }
    if name.len() == prefix.len() + path.len() { name } else { [b"\"", &name[..], b"\""].concat() }
}
