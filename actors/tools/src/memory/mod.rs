//! The memory tools, with the arguments and replies of mcp-memory 1.0. See `docs/memory.md`.

mod actor;
mod answer;
mod arguments;
mod call;
mod destination;
mod download;
mod envelope;
mod lean;
mod masking;
mod memories;
mod operation;
pub mod operations;
mod overview;
mod views;

pub use destination::find as find_database;
pub(crate) use destination::waiting_for_trust;
pub use download::{Download, Downloaded};
pub use envelope::Envelope;
pub use lean::lean;
pub use operation::Operation;
pub(crate) use overview::{Overview, overview};

use runtime::entry::Entry;

use self::operation::entry;
use self::operations::{context, entries, history, lookup, person, projects, tasks};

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
        entry::<person::Board>(),
        entry::<person::Browse>(),
        entry::<person::OpenTask>(),
        entry::<person::OpenEntry>(),
        Entry::of::<Download>(),
    ]
}
