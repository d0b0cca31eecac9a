//! Reading rule files from the disk, and telling when they have changed.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::rules::{FolderRules, Matchers};
use super::settings::IgnoreSettings;
use crate::os::Stat;
use crate::os::exact::{LastLink, open_without_waiting};
use crate::repository::GitDirs;
use crate::stamps::{Stamp, is_recent};

pub const GIT: &str = ".git";
const GITIGNORE: &str = ".gitignore";
/// The stronger first.
const SEARCH_IGNORES: [&str; 2] = [".rgignore", ".ignore"];
/// The entries of a folder that bear on the rules below it.
pub const RULE_NAMES: [&str; 4] = [GIT, GITIGNORE, SEARCH_IGNORES[0], SEARCH_IGNORES[1]];

const LARGEST_RULE_FILE: u64 = 10 << 20;

/// What was at a path when rules were read from it.
#[derive(PartialEq)]
enum Sighting {
    Nothing,
    Stamped(Stamp),
    /// It had changed too recently for its stamp to be trusted.
    Unsure,
}

impl Sighting {
    fn of(stat: Option<Stat>) -> Self {
        stat.map_or(Self::Nothing, |stat| Self::Stamped(Stamp::ignoring_entries(&stat)))
    }
}

/// Reads the ignore rules that are on the disk. Its methods block.
#[derive(Default)]
pub struct IgnoreRules {
    /// The files that it has read and that no watch of a checkout covers, such as the user's own rules.
    sources: Mutex<HashMap<PathBuf, Sighting>>,
    matchers: Arc<Matchers>,
}

impl IgnoreRules {
    /// A reader that has read nothing yet, but need not compile again what this one has.
    pub fn afresh(&self) -> Self {
        Self { sources: Mutex::default(), matchers: self.matchers.clone() }
    }

    /// Whether git's rules leave out this absolute path, or a folder above it.
    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut ignored = false;
        let rules = self.descend_to(path, path.parent().unwrap_or(path), |rules, folder| {
            // A repository is judged by its own rules, wherever it lies.
            ignored = (ignored || !rules.judge(folder, true).listed) && !folder.join(GIT).exists();
        });
        ignored || !rules.judge(path, is_folder).listed
    }

    /// The rules that `folder` inherits.
    pub fn above(&self, folder: &Path) -> FolderRules {
        self.note(folder);
        self.descend_to(folder, folder, |_, _| ())
    }

    /// Whether what was read may be out of date.
    pub fn is_stale(&self) -> bool {
        self.sources.lock().iter().any(|(path, then)| *then != Sighting::of(Stat::at(path).ok()))
    }

    /// Adds the rules of `folder`, which `has` some of [`RULE_NAMES`], to those it inherits.
    pub fn enter(&self, mut rules: FolderRules, folder: &Path, has: impl Fn(&str) -> bool) -> FolderRules {
        if has(GIT) {
            if rules.has_worktree_at(folder) {
                return rules.for_other_worktree();
            }
            self.enter_repository(&mut rules, folder, Some(&self.git_dirs(folder)));
        }
        // Like git, follow no link to a rule file of the tree.
        let load = |name| has(name).then(|| read(&folder.join(name), LastLink::Refuse))?;
        if let Some(text) = load(GITIGNORE) {
            rules.add_git_rules(folder, &text, &self.matchers);
        }
        rules.add_search_rules(folder, SEARCH_IGNORES.map(load), &self.matchers);
        rules
    }

    /// Enters every folder above `path`, showing each to `passing` with the rules that judge it.
    /// The repository that counts is the nearest at or above `home`.
    fn descend_to(&self, path: &Path, home: &Path, mut passing: impl FnMut(&FolderRules, &Path)) -> FolderRules {
        let mut rules = FolderRules::default();
        let repository = home.ancestors().find(|folder| self.note(&folder.join(GIT)));
        if repository.is_none() {
            self.enter_repository(&mut rules, Path::new("/"), None);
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
    fn enter_repository(&self, rules: &mut FolderRules, top: &Path, git_dirs: Option<&GitDirs>) {
        let IgnoreSettings { excludes_file, fold_case } = IgnoreSettings::read(top, git_dirs, &|file| self.note(file));
        rules.clear_git_rules(git_dirs.map(|dirs| dirs.common.as_path()), fold_case);
        let files = [excludes_file.map(|file| top.join(file)), git_dirs.map(|dirs| dirs.common.join("info/exclude"))];
        let files = files.into_iter().flatten().filter(|file| self.note(file));
        for text in files.filter_map(|file| read(&file, LastLink::Follow)) {
            rules.add_git_rules(top, &text, &self.matchers);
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
        let stat = Stat::at(path).ok();
        let sighting =
            if stat.is_some_and(|stat| is_recent(&stat, now)) { Sighting::Unsure } else { Sighting::of(stat) };
        // The first sighting counts, since some rules may have been made from it.
        self.sources.lock().entry(path.into()).or_insert(sighting);
        stat.is_some()
    }
}

fn read(path: &Path, link: LastLink) -> Option<String> {
    let file = open_without_waiting(path, link).ok()?;
    let mut bytes = Vec::with_capacity(4096);
    file.take(LARGEST_RULE_FILE).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ignore_rules::rules::Visibility;

    /// A repository with these files.
    fn repository(files: &[(&str, &str)]) -> tempfile::TempDir {
        let top = tempfile::tempdir().unwrap();
        for (path, text) in [(".git/HEAD", "")].iter().chain(files) {
            std::fs::create_dir_all(top.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(top.path().join(path), text).unwrap();
        }
        top
    }

    #[test]
    fn the_innermost_rule_wins_unless_its_folder_is_ignored() {
        let top = repository(&[
            (".git/info/exclude", "*.mine"),
            (".gitignore", "*.out\nmade/"),
            ("kept/.gitignore", "!*.out"),
            ("made/.gitignore", "!*.out"),
            ("made/inner/.git/HEAD", ""),
        ]);
        let ignores = |path| IgnoreRules::default().ignores(&top.path().join(path), false);
        assert_eq!(["a.out", "kept/a.mine", "made/a.out"].map(ignores), [true; 3]);
        assert_eq!(["a.txt", "kept/a.out", "made/inner/a.out"].map(ignores), [false; 3]);
    }

    #[test]
    fn listings_follow_git_and_searches_follow_ripgrep() {
        let top = repository(&[(".gitignore", "*.{one,two}\nmade"), (".ignore", "noise\n!made")]);
        let shown = |name| {
            let path = top.path().join(name);
            IgnoreRules::default().above(&path).judge(&path, false)
        };
        assert_eq!(["a.one", "noise"].map(shown), [Visibility { listed: true, searched: false }; 2]);
        assert_eq!(["a.{one,two}", "made"].map(shown), [Visibility { listed: false, searched: true }; 2]);
        assert_eq!(["a.txt", ".git"].map(shown), [Visibility::EVERYWHERE, Visibility::NOWHERE]);
    }
}
