//! Reading a checkout's repositories.
//!
//! The `git` command defines every answer. libgit2 gives it in process wherever the two are sure to agree.
//!
//! [`Repositories`] keeps what is known between questions. It gives a [`Requester`] a [`View`] of one repository, which
//! everything else here takes. Functions block unless they are `async`, and need a tokio runtime to run git.

pub(crate) mod advance;
mod blame;
pub(crate) mod command;
mod config;
mod contents;
pub(crate) mod diff;
pub(crate) mod history;
pub(crate) mod index;
mod log;
pub(crate) mod objects;
pub(crate) mod repositories;
pub(crate) mod repository;
pub(crate) mod requester;
pub mod revision;
pub(crate) mod stash;
pub(crate) mod status;
pub(crate) mod stored;
pub(crate) mod trees;
pub(crate) mod view;

pub use blame::{BlamedLines, blame};
pub use contents::file_in;
pub use diff::{Comparison, FilePatch, QUICK_TO_DIFF, State, has_untracked};
pub use history::{CommitRecord, LogEntry, LogQuery, record, records};
pub use log::{log_filters, log_start};
pub use repositories::{CachedRepository, Repositories, project_top};
pub use repository::cache_large_folders;
pub use requester::Requester;
pub use status::Changes;
pub use view::View;
