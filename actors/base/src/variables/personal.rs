//! Whether a value is the person's own, or came with the repository.

use std::path::Path;

use git2::{ErrorCode, Repository};

use super::Variables;
use crate::home::resolve_existing;
use crate::repository::top_above;

/// Whether a variable of the environment, or of a `.env` file that is not committed, has a value that `fits`.
pub fn is_personal(variables: &Variables, fits: impl Fn(&str) -> bool) -> bool {
    // `npx` copies these from the repository's own `package.json` and `.npmrc`.
    let mut environment = variables.environment().filter(|(name, _)| !name.starts_with("npm_"));
    environment.any(|(_, value)| fits(value))
        || variables
            .paths()
            .any(|file| variables.values_in(&file).iter().any(|value| fits(value)) && !came_with_repository(&file))
}

/// A committed link counts if it leads out, to the variables of some other project.
fn came_with_repository(file: &Path) -> bool {
    let real = resolve_existing(file);
    let leads_out = || top_above(file).is_some_and(|top| !real.starts_with(top));
    may_be_committed(&real) || leads_out() && may_be_committed(file)
}

/// Unlike the test for secrets, this counts links, and all files of a repository that cannot be read.
fn may_be_committed(file: &Path) -> bool {
    let Some(top) = top_above(file) else { return false };
    let look_up = || {
        let repository = Repository::open(top)?;
        let tree = repository.head()?.peel_to_tree()?;
        let is_absent = |error: git2::Error| error.code() == ErrorCode::NotFound;
        Ok(!tree.get_path(file.trim_prefix(top)).is_err_and(is_absent))
    };
    look_up().unwrap_or_else(|error: git2::Error| error.code() != ErrorCode::UnbornBranch)
}
