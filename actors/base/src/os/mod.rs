//! Every call that is particular to a platform. A port to another one would change this folder alone.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this is their home")]

pub mod allowance;
pub mod attributes;
mod bytes;
pub(crate) mod clock;
pub mod durable;
pub mod entries;
pub mod exact;
mod facts;
pub mod files;
pub mod heap;
pub mod lineage;
mod open_folder;
pub mod process;
pub mod process_table;
pub(crate) mod sentinel;
pub mod socket;
pub mod sqlite_file;
pub mod streams;
pub mod umask;
pub mod user;

pub use self::bytes::{as_name, as_path, bytes_of, into_bytes, into_path};
pub use self::facts::{FileFacts, FileId, FileKind, FileTime, Stat};
pub use self::open_folder::OpenFolder;

/// Whether a watcher reports the events of all its watches in the order in which they happened.
pub const ORDERS_FILE_EVENTS: bool = cfg!(target_os = "linux");
/// A folder whose files never reach a disk. It need not exist.
pub const FOLDER_IN_MEMORY: &str = "/dev/shm";
pub const IS_MACOS: bool = cfg!(target_os = "macos");
/// The program that opens a link in the user's browser.
pub const OPENER: &str = if IS_MACOS { "open" } else { "xdg-open" };
/// Where servers of all users leave their markers. Not under `TMPDIR`, which differs from user to user.
pub const MARKER_FOLDER: &str = "/tmp/better-mcp-servers";
