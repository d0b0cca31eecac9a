//! The rules in force in one folder, and their verdict on its entries.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;

use super::syntax::as_git_reads;
use crate::os::{as_path, bytes_of};
use crate::repository::is_worktree_of;

const COMPILED_FILES_KEPT: usize = 1024;

/// Where an entry appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Visibility {
    pub listed: bool,
    pub searched: bool,
}

impl Visibility {
    pub const EVERYWHERE: Self = Self { listed: true, searched: true };
    pub const NOWHERE: Self = Self { listed: false, searched: false };
}

/// The rules for the entries of one folder.
#[derive(Clone, Default)]
pub struct FolderRules {
    git: Chain,
    /// Git's files as ripgrep reads them, which expands `{a,b}`. `None` while the two read them all alike.
    git_for_search: Option<Chain>,
    /// `.rgignore` and `.ignore`.
    search: [Chain; 2],
    /// `core.ignoreCase`.
    fold_case: bool,
    /// Set below a folder that was opened for the sake of only one of the two.
    unlisted: bool,
    unsearched: bool,
    /// The git folder that the worktrees of the innermost repository share.
    common_dir: Option<Arc<Path>>,
    is_of_other_worktree: bool,
}

/// Rule files from the innermost outwards.
#[derive(Clone, Default)]
struct Chain(Option<Arc<Link>>);

struct Link {
    /// The bytes of an absolute path that come before what the rules see.
    skip: usize,
    matcher: Arc<Gitignore>,
    outer: Chain,
}

impl Chain {
    fn push(&mut self, folder: &Path, matcher: Option<Arc<Gitignore>>) {
        if let Some(matcher) = matcher {
            let skip = folder.as_os_str().len() + usize::from(folder.parent().is_some());
            *self = Self(Some(Arc::new(Link { skip, matcher, outer: self.clone() })));
        }
    }

    /// `None` when no rule speaks of the path.
    fn ignores(&self, path: &Path, is_folder: bool) -> Option<bool> {
        std::iter::successors(self.0.as_ref(), |link| link.outer.0.as_ref()).find_map(|link| {
            let verdict = link.matcher.matched(as_path(bytes_of(path).get(link.skip..)?), is_folder);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        })
    }
}

impl FolderRules {
    /// Where the entry at this absolute path appears.
    pub fn judge(&self, path: &Path, is_folder: bool) -> Visibility {
        if bytes_of(path).ends_with(b"/.git") {
            return Visibility::NOWHERE;
        }
        let by_git = self.git.ignores(path, is_folder).unwrap_or(false);
        let mut for_search = self.search.iter().chain(&self.git_for_search);
        let by_search = for_search.find_map(|chain| chain.ignores(path, is_folder));
        let by_search = by_search.unwrap_or(by_git && self.git_for_search.is_none());
        Visibility { listed: !by_git && !self.unlisted, searched: !by_search && !self.unsearched }
    }

    /// Whether the folder itself is both listed and searched.
    pub fn is_in_plain_view(&self) -> bool {
        !self.unlisted && !self.unsearched
    }

    /// Whether this subfolder is another worktree of the repository. Such a folder is left out with all that it holds.
    pub fn has_worktree_at(&self, folder: &Path) -> bool {
        self.common_dir.as_ref().is_some_and(|common_dir| is_worktree_of(folder, common_dir))
    }

    /// Whether they are the rules of such a folder.
    pub fn is_of_other_worktree(&self) -> bool {
        self.is_of_other_worktree
    }

    pub(super) fn for_other_worktree(self) -> Self {
        Self { is_of_other_worktree: true, ..self.handed_down(Visibility::NOWHERE) }
    }

    /// What a subfolder that is shown so inherits.
    pub fn handed_down(&self, shown: Visibility) -> Self {
        Self { unlisted: !shown.listed, unsearched: !shown.searched, ..self.clone() }
    }

    /// Drops git's rules, as at the top of a repository.
    pub(super) fn clear_git_rules(&mut self, common_dir: Option<&Path>, fold_case: bool) {
        self.common_dir = common_dir.map(Arc::from);
        (self.git, self.git_for_search, self.fold_case) = (Chain::default(), None, fold_case);
    }

    /// Adds the text of one of git's rule files, whose patterns start at `folder`.
    pub(super) fn add_git_rules(&mut self, folder: &Path, text: &str, matchers: &Matchers) {
        let respelt = as_git_reads(text);
        if respelt != text || self.git_for_search.is_some() {
            let chain = self.git_for_search.get_or_insert_with(|| self.git.clone());
            chain.push(folder, matchers.compile(text, self.fold_case));
        }
        self.git.push(folder, matchers.compile(&respelt, self.fold_case));
    }

    /// Adds the texts of a folder's `.rgignore` and `.ignore`.
    pub(super) fn add_search_rules(&mut self, folder: &Path, texts: [Option<String>; 2], matchers: &Matchers) {
        for (chain, text) in self.search.iter_mut().zip(texts) {
            chain.push(folder, text.and_then(|text| matchers.compile(&text, false)));
        }
    }
}

/// Compiling costs far more than reading, so matchers are kept by their text, which cannot go stale.
#[derive(Default)]
pub(super) struct Matchers(Mutex<HashMap<(String, bool), Arc<Gitignore>>>);

impl Matchers {
    /// `None` for a text with no rule in it.
    fn compile(&self, text: &str, fold_case: bool) -> Option<Arc<Gitignore>> {
        let key = (text.to_owned(), fold_case);
        let known = self.0.lock().get(&key).cloned();
        let matcher = known.or_else(|| {
            let mut builder = GitignoreBuilder::new(".");
            builder.case_insensitive(fold_case).ok()?;
            for line in key.0.lines() {
                // Git passes over a malformed rule too.
                _ = builder.add_line(None, line);
            }
            let matcher = Arc::new(builder.build().ok()?);
            let mut compiled = self.0.lock();
            if compiled.len() == COMPILED_FILES_KEPT {
                compiled.clear();
            }
            compiled.insert(key, matcher.clone());
            Some(matcher)
        });
        matcher.filter(|matcher| !matcher.is_empty())
    }
}
