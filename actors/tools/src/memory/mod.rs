//! Lasting memory: projects, entries and tasks in one SQLite file. See `docs/memory.md`.

mod actor;
mod answer;
mod arguments;
mod derived;
mod envelope;
mod operation;
pub mod operations;
mod overview;
mod query;
mod records;
mod scope;
mod store;
mod window;
mod words;

pub use actor::MemoryActor;
pub use answer::Failure;
pub use envelope::Envelope;
pub use operation::Operation;
pub use overview::{Overview, overview};
pub use records::Noun;
pub use store::{import, rebuild, snapshot};

use runtime::entry::Entry;

use self::operation::entry;
use self::operations::{context, entries, history, lookup, projects, tasks};

/// For a server of no project, where a tool must be told which one is meant.
pub(crate) fn require_project(entry: &mut Entry) {
    let argument = match &*entry.name {
        projects::Get::NAME => "id",
        entries::Create::NAME | lookup::List::NAME | lookup::Search::NAME | tasks::Create::NAME | tasks::List::NAME => {
            "project_id"
        }
        _ => return,
    };
    entry.require(argument);
}

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        entry::<projects::Create>(),
        entry::<projects::List>(),
        entry::<projects::Get>(),
        entry::<projects::Update>(),
        entry::<projects::Delete>(),
        entry::<projects::Classify>(),
        entry::<projects::Locate>(),
        entry::<entries::Create>(),
        entry::<entries::Update>(),
        entry::<entries::Edit>(),
        entry::<entries::Delete>(),
        entry::<entries::Remove>(),
        entry::<lookup::List>(),
        entry::<lookup::Search>(),
        entry::<lookup::SearchAll>(),
        entry::<lookup::Batch>(),
        entry::<lookup::Summary>(),
        entry::<lookup::Read>(),
        entry::<context::Get>(),
        entry::<context::AddDecision>(),
        entry::<context::AddRelationship>(),
        entry::<tasks::Create>(),
        entry::<tasks::List>(),
        entry::<tasks::Update>(),
        entry::<tasks::Claim>(),
        entry::<tasks::Edit>(),
        entry::<tasks::Remove>(),
        entry::<history::Facts>(),
        entry::<history::Audit>(),
    ]
}
