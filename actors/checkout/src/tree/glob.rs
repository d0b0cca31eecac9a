//! A glob for files, as people write them for `rg -g`.

use std::fmt::Display;
use std::path::Path;

use base::error::clip;
use base::os::bytes_of;
use base::{Error, Result};
use globset::GlobBuilder;
use regex_automata::meta::Regex;

use super::regexes;

pub const GLOB_ADVICE: &str = "Globs look like `*.{ts,tsx}`, `src/**/*.rs` or `!*.min.js`, start from the project's root \
    or from `path`, and match only below `path`.";
const LONGEST_GLOB: usize = 1000;

pub struct FileGlob {
    regex: Regex,
    negated: bool,
}

impl FileGlob {
    pub fn new(text: &str) -> Result<Self> {
        if text.len() > LONGEST_GLOB {
            return Err(Error::invalid(format!("The glob is longer than {LONGEST_GLOB} bytes")));
        }
        let glob = text.trim();
        let (negated, glob) = glob.strip_prefix('!').map_or((false, glob), |rest| (true, rest));
        let glob = if negated { glob.trim_end_matches('/') } else { glob };
        // Without a slash, it is matched against the name, at any depth.
        let anywhere = if glob.contains('/') { "" } else { "**/" };
        let glob = glob.strip_prefix("./").or(glob.strip_prefix('/')).unwrap_or(glob);
        let glob = [anywhere, glob, if glob.ends_with('/') { "**" } else { "" }].concat();
        let invalid = |cause: &dyn Display| {
            Error::invalid(format!("`{}` is not a valid glob: {cause}", clip(text, 100))).hint(GLOB_ADVICE)
        };
        let glob = GlobBuilder::new(&glob).literal_separator(true).empty_alternates(true).build();
        let glob = glob.map_err(|cause| invalid(cause.kind()))?;
        let mut parser = regex_syntax::ParserBuilder::new().utf8(false).dot_matches_new_line(true).build();
        let syntax = parser.parse(glob.regex()).map_err(|_| invalid(&"it is nested too deeply"))?;
        Ok(Self { regex: regexes::compile(&syntax).map_err(|cause| invalid(&cause))?, negated })
    }

    /// `path` lies below `folder`, which is given from the project's root. The glob may start from either.
    pub fn admits(&self, folder: &Path, path: &Path) -> bool {
        let is_match = |path: &Path| self.regex.is_match(bytes_of(path));
        let matches = |path: &Path| is_match(path) || (!folder.is_empty() && is_match(&folder.join(path)));
        if self.negated { !path.ancestors().take_while(|path| !path.is_empty()).any(matches) } else { matches(path) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(glob: &str, folder: &str, path: &str) -> bool {
        FileGlob::new(glob).unwrap().admits(folder.as_ref(), path.as_ref())
    }

    #[test]
    fn a_glob_with_a_slash_starts_at_the_project_or_at_the_folder() {
        assert!(admits("*.{ts,tsx}", "", "src/deep/a.tsx"));
        assert!(admits("src/*.rs", "src", "a.rs") && admits("deep/*.rs", "src", "deep/a.rs"));
        assert!(!admits("deep/*.rs", "", "src/deep/a.rs"));
    }

    #[test]
    fn a_negated_glob_leaves_out_whole_folders() {
        assert!(!admits("!tests/", "", "src/tests/a.rs"));
        assert!(admits("!tests/", "", "src/a.rs"));
    }
}
