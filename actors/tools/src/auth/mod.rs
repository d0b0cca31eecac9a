//! The tools by which agents and people deal with calls that wait for approval.

mod person;
mod tools;

use runtime::entry::Entry;

pub use self::person::{ApprovalPreview, Approvals};

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<tools::Confirm>(),
        Entry::of::<tools::Reject>(),
        Entry::of::<tools::Status>(),
        Entry::of::<person::List>(),
        Entry::of::<person::Show>(),
        Entry::of::<person::Decide>(),
    ]
}
