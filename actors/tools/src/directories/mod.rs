//! The `directories` toolset: seven adapters over the code behind `fs_*`, with roots and replies of their own.

mod browse;
mod dialect;
mod read;
mod write;

use runtime::entry::Entry;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<read::ReadFile>(),
        Entry::of::<write::WriteFile>(),
        Entry::of::<browse::ListDirectory>(),
        Entry::of::<browse::DirectoryTree>(),
        Entry::of::<browse::SearchFiles>(),
        Entry::of::<read::GetFileInfo>(),
        Entry::of::<write::CreateDirectory>(),
    ]
}
