//! What every layer of better-mcp stands on: errors, the settings in force, text, secrets, and the operating system.
//!
//! Nothing here knows of a call, an actor or a tool, and nothing here holds state of its own: whoever makes a value
//! keeps it. Functions that touch the disk block, unless they return [`work::Work`].
//!
//! [`os`] is the only module of the whole workspace that knows which platform it runs on.

pub mod activity;
pub mod asked;
pub mod author;
pub mod budget;
pub mod error;
pub mod file_lock;
pub mod folder_watch;
pub mod home;
pub mod ignore_rules;
pub mod inbox;
pub mod locations;
pub mod manifests;
pub mod marks;
pub mod moves;
pub mod name_rules;
pub mod naming;
pub mod notices;
pub mod origin;
pub mod os;
pub mod paths;
pub mod process;
pub mod repository;
pub mod secrets;
pub mod send_order;
pub mod settings;
pub mod settings_file;
pub mod shell_line;
pub mod spelling;
pub mod stamps;
pub mod text;
pub mod toolset;
pub mod trust;
pub mod variables;
pub mod watches;
pub mod work;

pub use error::{Error, ErrorKind, Result};

/// The product's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
