//! Which names give an answer that depends on the role that asks, so that under the confined role rows go missing.

use std::collections::HashSet;

use super::definitions::{Definition, users_of};
use super::lexer::Sql;
use super::screen::is_among;
use super::session::Session;

const BUILT_IN: [&str; 11] = [
    "information_schema",
    "pg_stat_*",
    "pg_stats*",
    "pg_settings",
    "pg_user_mappings",
    "pg_has_role",
    "has_*_privilege",
    "row_security_active",
    "current_user",
    "current_role",
    "user",
];

pub fn is_known(session: &Session, sql: &Sql<'_>) -> bool {
    let known = session.connector.definitions.load();
    sql.names().any(|name| is_among(name, &BUILT_IN) || known.names.depend_on_role.contains(name))
}

/// The views and functions that reach one of the built-in names.
pub fn dependents(definitions: &[Definition]) -> HashSet<String> {
    // A SECURITY DEFINER function never sees the caller's role.
    users_of(definitions.iter().filter(|defined| !defined.runs_as_owner), |name| is_among(name, &BUILT_IN))
}
