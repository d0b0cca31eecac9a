//! Git's verdict on many folders below one root, for a caller that has no file list.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::reader::{GIT, IgnoreRules};
use super::rules::FolderRules;

/// It reads each rule file once, so make a new one for each search.
pub struct IgnoredFolders {
    reader: IgnoreRules,
    root: PathBuf,
    /// The rules for each folder's entries; `None` for a folder that is itself ignored.
    rules: HashMap<PathBuf, Option<FolderRules>>,
}

impl IgnoredFolders {
    pub fn below(root: &Path) -> Self {
        Self { reader: IgnoreRules::default(), root: root.into(), rules: HashMap::new() }
    }

    /// Whether the rules leave out this folder or one above it. A repository is never left out.
    pub fn has(&mut self, folder: &Path) -> bool {
        self.ignores(folder, true) && !folder.join(GIT).exists()
    }

    /// Like [`Self::has`], for files too, and with no exception for a repository.
    pub fn ignores(&mut self, path: &Path, is_folder: bool) -> bool {
        let Some(parent) = path.parent().filter(|_| path != self.root) else { return false };
        self.rules_in(parent).is_none_or(|rules| !rules.judge(path, is_folder).listed)
    }

    fn rules_in(&mut self, folder: &Path) -> Option<FolderRules> {
        if let Some(known) = self.rules.get(folder) {
            return known.clone();
        }
        let rules = (!self.has(folder)).then(|| {
            let inherited = match folder.parent().filter(|_| folder != self.root) {
                Some(parent) => self.rules_in(parent).unwrap_or_default(),
                None => self.reader.above(folder),
            };
            self.reader.enter(inherited, folder, |name| folder.join(name).exists())
        });
        self.rules.insert(folder.into(), rules.clone());
        rules
    }
}
