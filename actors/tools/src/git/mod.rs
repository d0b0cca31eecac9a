//! The git tools and their actor.

mod actor;
mod blame;
mod commit;
mod committer;
mod committing;
mod diff;
mod log;
mod merge;
mod merging;
mod patch;
mod show;
mod side;
mod status;
mod worktree;

use runtime::entry::Entry;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<status::Status>(),
        Entry::of::<log::Log>(),
        Entry::of::<diff::Diff>(),
        Entry::of::<show::Show>(),
        Entry::of::<blame::Blame>(),
        Entry::of::<commit::Commit>(),
        Entry::of::<merge::Merge>(),
        Entry::of::<worktree::GitWorktree>(),
    ]
}
