//! The content of files: its encoding, its lines, its version, and comparing and merging two versions.

pub mod diff;
mod encoding;
mod lines;
pub mod merge;
mod version;

pub use encoding::{check_not_lossy, check_not_mixed, encode, encoding_named, encoding_of, is_binary, is_utf16};
pub use lines::{after_lines, count_lines, count_newlines};
pub use version::{Version, VersionHasher};
