//! Which names can write and catch the refusal, so that a read-only transaction does not show them for writes.

use std::collections::HashSet;

use runtime::Call;
use tokio_postgres::error::SqlState;

use super::definitions::{self, Definition, users_of};
use super::failure::Failure;
use super::lexer::Sql;
use super::session::Session;

/// Words of the statements and calls that a read-only transaction refuses. `EXECUTE` may run any of them.
const WRITING: [&str; 15] = [
    "alter", "copy", "create", "delete", "drop", "execute", "grant", "insert", "merge", "nextval", "refresh", "revoke",
    "setval", "truncate", "update",
];

/// Whether the statement that the session has just tried names one.
pub async fn are_possible(session: &mut Session, sql: &Sql<'_>, call: &Call) -> Result<bool, Failure> {
    match definitions::refresh(session, call).await {
        // A role that is kept from the catalog can still query.
        Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => return Ok(false),
        refreshed => refreshed?,
    }
    let known = session.connector.definitions.load();
    Ok(sql.names().any(|name| known.names.hide_writes.contains(name)))
}

/// The functions that have an exception handler and reach a write, and the views and functions that reach those.
pub fn hiders(definitions: &[Definition]) -> HashSet<String> {
    let callable = || definitions.iter().filter(|defined| !defined.is_trigger);
    let writers = users_of(callable(), |word| WRITING.contains(&word));
    let catches = |defined: &&Definition| defined.words.windows(2).any(|pair| pair == ["exception", "when"]);
    let catchers = callable().filter(catches).map(|defined| defined.name.clone());
    let mut hiders: HashSet<_> = catchers.filter(|name| writers.contains(name)).collect();
    hiders.extend(users_of(callable(), |name| hiders.contains(name)));
    hiders
}
