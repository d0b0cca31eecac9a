//! The `directories` toolset: seven adapters over the code behind `fs_*`, with roots and replies of their own.

mod browse;
mod dialect;
mod read;
mod write;

use runtime::entry::Entry;

use self::dialect::entry;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        entry::<read::ReadFile>(),
        entry::<write::WriteFile>(),
        entry::<browse::ListDirectory>(),
        entry::<browse::DirectoryTree>(),
        entry::<browse::SearchFiles>(),
        entry::<read::GetFileInfo>(),
        entry::<write::CreateDirectory>(),
    ]
}
