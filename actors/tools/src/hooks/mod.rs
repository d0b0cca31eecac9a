//! The server's side of `better-mcp hook`: the checks before a client's own tool runs, and the recording afterwards.

mod actor;
mod event;
mod open_calls;
mod places;
mod tool;

pub use checkout::owners::{ChangeKind, FileChange};
use runtime::entry::Entry;

pub use self::event::{Action, Event, Outcome, Ruling, Shown};
pub use self::tool::Hook;

pub(crate) fn tools() -> Vec<Entry> {
    vec![Entry::of::<Hook>()]
}
