//! Ignore rules: git's for listings, and on top of them ripgrep's `.ignore` and `.rgignore` for searches.
//!
//! [`IgnoreRules`] reads them. A walk carries [`FolderRules`] down from folder to folder and asks them about each
//! entry.

mod folders;
mod reader;
mod rules;
mod settings;
mod syntax;

pub use folders::IgnoredFolders;
pub use reader::{GIT, IgnoreRules, RULE_NAMES};
pub use rules::{FolderRules, Visibility};
