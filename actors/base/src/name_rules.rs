//! Rules from the config that name files, in gitignore syntax and blind to case.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Compiled when first asked, since a workspace may have hundreds of projects that are never used.
#[derive(Clone, Debug)]
pub struct NameRules {
    lines: Vec<String>,
    compiled: Arc<OnceLock<Option<Gitignore>>>,
}

impl PartialEq for NameRules {
    fn eq(&self, other: &Self) -> bool {
        self.lines == other.lines
    }
}

impl NameRules {
    pub fn new(lines: Vec<String>) -> Self {
        Self { lines, compiled: Arc::default() }
    }

    /// These, and then `last`, which wins where they disagree.
    pub fn followed_by(&self, last: &Self) -> Self {
        Self::new([&self.lines[..], &last.lines].concat())
    }

    /// A path outside `root` goes by its last name. Rules that do not compile match everything rather than nothing.
    pub fn matches(&self, root: &Path, path: &Path) -> bool {
        let relative = path.strip_prefix(root).unwrap_or_else(|_| path.file_name().unwrap_or_default().as_ref());
        let matcher = self.compiled.get_or_init(|| self.compile().ok()).as_ref();
        matcher.is_none_or(|matcher| matcher.matched_path_or_any_parents(relative, false).is_ignore())
    }

    fn compile(&self) -> Result<Gitignore, ignore::Error> {
        let mut builder = GitignoreBuilder::new(".");
        builder.case_insensitive(true)?;
        for line in &self.lines {
            builder.add_line(None, line.trim())?;
        }
        builder.build()
    }
}
