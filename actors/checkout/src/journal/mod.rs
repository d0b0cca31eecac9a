//! The journal of a workspace: who changed what, who has seen what, and who holds which lease.
//!
//! A *change* is what one call did, or what the recorder found on the disk. It has an author or a cause, and *steps*: for each
//! path, the [`Node`](crate::Node) that was there before and after. A node names its content by a hash, the *version*,
//! under which the journal keeps a copy for undo.
//!
//! A tool's change is recorded as *pending* before it touches the disk, and finished afterwards. Beside the changes, the
//! journal has a row for each file that differs from HEAD, with the owners of its lines, and the *losses*: what a change
//! took away unseen. [`owners`](crate::owners) keeps both. `docs/architecture.md` has the whole model.
//!
//! Changes and leases are one SQLite file that all servers of the workspace share. What each agent has seen is a log of
//! its own beside it. So everything here is on disk, and a restart loses nothing.

mod change;
mod contents;
mod database;
mod files;
mod findings;
mod forget;
mod history;
mod holders;
mod leases;
mod losses;
mod names;
mod ownership;
mod patch;
mod pattern;
mod prune;
mod recent_reads;
mod record;
mod seen;
mod shown;
mod state;
mod worktrees;

pub use change::{Action, ChangeId, Cursor};
pub(crate) use change::{KEPT_FOR, NewChange, StepNote};
pub use files::Holding;
pub(crate) use files::{KnownFile, KnownRepository};
pub(crate) use findings::{Content, Findings, FoundChange};
pub use forget::Forgotten;
pub use history::{Change, Record};
pub use holders::{HeldFile, Holder};
pub use leases::Lease;
pub use losses::OpenLoss;
pub(crate) use losses::{Concerned, LostLines};
pub(crate) use names::last_author_in;
pub use names::owning_agents;
pub(crate) use ownership::{Absence, AbsentLines, Side};
pub use ownership::{Claim, Moved, Owners, Ownership, Party};
pub(crate) use pattern::Pattern;
pub(crate) use seen::{Knowledge, Position, Seen};
pub use state::Journal;
pub use worktrees::{other_worktree_with, owning_agents_anywhere, state_folders};
