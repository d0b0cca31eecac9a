//! The database tools, and the actor that keeps one pool for each URL.

mod actor;
mod destination;
mod query;
mod schema;
mod state;

use runtime::entry::Entry;

pub(crate) use self::destination::waiting_for_trust;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<query::Query>(),
        Entry::of::<schema::Describe>(),
        Entry::of::<state::State>(),
        Entry::of::<state::Check>(),
    ]
}
