//! Files: the door to the disk, and the one way in which tools change what lies behind it.

mod actor;
mod apply;
mod attributes;
mod authorship;
mod change;
pub(crate) mod diff;
mod door;
mod excerpt;
mod hard_links;
mod journal;
mod knowledge;
mod lease;
mod lock;
mod neighbours;
mod node;
mod page;
mod pattern;
mod pause;
mod place;
mod splice;
mod stream;
mod tools;
mod unseen;

pub use actor::{Access, FsActor};
pub use authorship::{Authored, Hold, hold_writes, uncommitted_paths};
pub(crate) use change::{plan, run};
pub use door::Door;
pub use lock::{is_write_in_progress, sweep, temporary_name};
pub use page::{Content, Image, Page, Window};
pub use pause::{CommitNote, stuck_commit};
pub use place::Place;
pub(crate) use tools::mkdir::Mkdir;
pub use tools::read::read;
pub(crate) use tools::tools;
pub(crate) use tools::write::Write;
