//! Searching the contents of files.

mod hits;
mod matcher;
mod page;
mod pattern;
mod run;
mod secret_files;

pub use hits::{Hit, line_around};
pub use pattern::{PatternFlags, RecentPatterns};
pub use run::{Search, Searched};
