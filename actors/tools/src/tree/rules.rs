//! Ignore rules: git's for listings, and on top of them ripgrep's `.ignore` and `.rgignore` for searches.

use std::collections::HashMap;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use base::repository::GitDirs;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};

use super::folder::as_path;
use super::stamp::{Stamp, is_recent};
use crate::git::ignore_settings::IgnoreSettings;
use crate::git::ignore_syntax::as_git_reads;

pub(super) const GIT: &str = ".git";
const GITIGNORE: &str = ".gitignore";
/// The stronger first.
const SEARCH_IGNORES: [&str; 2] = [".rgignore", ".ignore"];
/// The entries of a folder that bear on the rules below it.
pub(super) const RULE_NAMES: [&str; 4] = [GIT, GITIGNORE, SEARCH_IGNORES[0], SEARCH_IGNORES[1]];

const LARGEST_RULE_FILE: u64 = 10 << 20;
const COMPILED_FILES_KEPT: usize = 1024;

/// Where an entry appears.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shown {
    pub listed: bool,
    pub searched: bool,
}

impl Shown {
    pub const EVERYWHERE: Self = Self { listed: true, searched: true };
    pub const NOWHERE: Self = Self { listed: false, searched: false };
}

/// The rules for the entries of one folder.
#[derive(Clone, Default)]
pub(super) struct Rules {
    git: Chain,
    /// The same files as ripgrep reads them, from the first that it reads otherwise: it expands `{a,b}`.
    git_for_search: Option<Chain>,
    search: [Chain; 2],
    /// `core.ignoreCase`.
    fold_case: bool,
    /// Set below a folder that was opened for the sake of only one of the two.
    unlisted: bool,
    unsearched: bool,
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
            let verdict = link.matcher.matched(as_path(path.as_os_str().as_bytes().get(link.skip..)?), is_folder);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        })
    }
}

impl Rules {
    pub fn judge(&self, path: &Path, is_folder: bool) -> Shown {
        if path.as_os_str().as_bytes().ends_with(b"/.git") {
            return Shown::NOWHERE;
        }
        let by_git = self.git.ignores(path, is_folder).unwrap_or(false);
        let mut for_search = self.search.iter().chain(&self.git_for_search);
        let by_search = for_search.find_map(|chain| chain.ignores(path, is_folder));
        let by_search = by_search.unwrap_or(by_git && self.git_for_search.is_none());
        Shown { listed: !by_git && !self.unlisted, searched: !by_search && !self.unsearched }
    }

    /// Whether the folder itself is both listed and searched.
    pub fn is_in_plain_view(&self) -> bool {
        !self.unlisted && !self.unsearched
    }

    /// What a subfolder that is shown so inherits.
    pub fn handed_down(&self, shown: Shown) -> Self {
        Self { unlisted: !shown.listed, unsearched: !shown.searched, ..self.clone() }
    }

    fn add_gits(&mut self, folder: &Path, text: Option<String>) {
        let Some(text) = text else { return };
        let respelt = as_git_reads(&text);
        if respelt != text || self.git_for_search.is_some() {
            self.git_for_search.get_or_insert_with(|| self.git.clone()).push(folder, compile(&text, self.fold_case));
        }
        self.git.push(folder, compile(&respelt, self.fold_case));
    }
}

/// Whether git's rules leave out this absolute path, or a folder above it. It reads the disk.
pub fn is_ignored(path: &Path, is_folder: bool) -> bool {
    let loader = Loader::default();
    let mut ignored = false;
    let rules = loader.descend_to(path, path.parent().unwrap_or(path), |rules, folder| {
        // A repository is judged by its own rules, wherever it lies.
        ignored = (ignored || !rules.judge(folder, true).listed) && !folder.join(GIT).exists();
    });
    ignored || !rules.judge(path, is_folder).listed
}

/// Reads rules, and remembers the files that no watch of the checkout covers.
#[derive(Default)]
pub(super) struct Loader {
    /// `None` for a file that was too recent to trust its stamp.
    sources: Mutex<HashMap<PathBuf, Option<Option<Stamp>>>>,
}

impl Loader {
    /// The rules that `folder` inherits.
    pub fn above(&self, folder: &Path) -> Rules {
        self.note(folder);
        self.descend_to(folder, folder, |_, _| ())
    }

    /// Whether what was read may be out of date.
    pub fn is_stale(&self) -> bool {
        self.sources.lock().iter().any(|(path, stamp)| *stamp != Some(Stamp::at(path)))
    }

    /// Adds the rules of `folder`, which `has` some of [`RULE_NAMES`], to those it inherits.
    pub fn enter(&self, mut rules: Rules, folder: &Path, has: impl Fn(&str) -> bool) -> Rules {
        if has(GIT) {
            self.start_afresh(&mut rules, folder, Some(&self.git_dirs(folder)));
        }
        // Like git, follow no link to a rule file of the tree.
        let load = |name| has(name).then(|| read(&folder.join(name), OFlags::NOFOLLOW))?;
        rules.add_gits(folder, load(GITIGNORE));
        for (chain, name) in rules.search.iter_mut().zip(SEARCH_IGNORES) {
            chain.push(folder, load(name).and_then(|text| compile(&text, false)));
        }
        rules
    }

    /// Enters every folder above `path`, showing each to `passing` with the rules that judge it.
    /// The repository that counts is the nearest at or above `home`.
    fn descend_to(&self, path: &Path, home: &Path, mut passing: impl FnMut(&Rules, &Path)) -> Rules {
        let mut rules = Rules::default();
        let repository = home.ancestors().find(|folder| self.note(&folder.join(GIT)));
        if repository.is_none() {
            self.start_afresh(&mut rules, Path::new("/"), None);
        }
        for folder in path.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            passing(&rules, folder);
            rules = self.enter(rules, folder, |name| match name {
                GIT => repository == Some(folder),
                GITIGNORE if repository.is_some_and(|root| !folder.starts_with(root)) => false,
                _ => self.note(&folder.join(name)),
            });
        }
        rules
    }

    /// Replaces git's rules with those that hold at the top of a repository, or outside any.
    fn start_afresh(&self, rules: &mut Rules, top: &Path, git_dirs: Option<&GitDirs>) {
        let IgnoreSettings { excludes_file, fold_case } = IgnoreSettings::read(top, git_dirs, &|file| self.note(file));
        (rules.git, rules.git_for_search, rules.fold_case) = (Chain::default(), None, fold_case);
        let files = [excludes_file.map(|file| top.join(file)), git_dirs.map(|dirs| dirs.common.join("info/exclude"))];
        for file in files.into_iter().flatten().filter(|file| self.note(file)) {
            rules.add_gits(top, read(&file, OFlags::empty()));
        }
    }

    fn git_dirs(&self, top: &Path) -> GitDirs {
        let dirs = GitDirs::of(top);
        if dirs.own != top.join(GIT) {
            self.note(&dirs.own.join("commondir"));
        }
        dirs
    }

    /// Records that the rules depend on `path`, and says whether it exists.
    fn note(&self, path: &Path) -> bool {
        let now = SystemTime::now();
        let stat = rustix::fs::stat(path).ok();
        let settled = stat.as_ref().is_none_or(|stat| !is_recent(stat, now));
        // The first sight counts, since some rules may have been made from it.
        self.sources.lock().entry(path.into()).or_insert(settled.then(|| stat.as_ref().map(Stamp::of)));
        stat.is_some()
    }
}

fn read(path: &Path, flags: OFlags) -> Option<String> {
    let file = rustix::fs::open(path, flags | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let mut bytes = Vec::with_capacity(4096);
    std::fs::File::from(file).take(LARGEST_RULE_FILE).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Compiling costs far more than reading, so matchers are kept by their text, which cannot go stale.
fn compile(text: &str, fold_case: bool) -> Option<Arc<Gitignore>> {
    type Compiled = HashMap<(String, bool), Arc<Gitignore>>;
    static COMPILED: LazyLock<Mutex<Compiled>> = LazyLock::new(Mutex::default);

    let key = (text.to_owned(), fold_case);
    let known = COMPILED.lock().get(&key).cloned();
    let matcher = known.or_else(|| {
        let mut builder = GitignoreBuilder::new(".");
        builder.case_insensitive(fold_case).ok()?;
        for line in key.0.lines() {
            // Git passes over a malformed rule too.
            _ = builder.add_line(None, line);
        }
        let matcher = Arc::new(builder.build().ok()?);
        let mut compiled = COMPILED.lock();
        if compiled.len() == COMPILED_FILES_KEPT {
            compiled.clear();
        }
        compiled.insert(key, matcher.clone());
        Some(matcher)
    });
    matcher.filter(|matcher| !matcher.is_empty())
}
