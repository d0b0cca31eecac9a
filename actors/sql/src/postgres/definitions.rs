//! What the database's own views and functions reach, kept until the catalog changes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio_postgres::{Client, Error, Row};

use super::lexer::{Sql, Token, scan};
use super::screen::is_among;

/// Names whose answer depends on the role that asks, so that under the confined role rows go missing.
const DEPEND_ON_ROLE: [&str; 11] = [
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

/// Words of the statements and calls that a read-only transaction refuses. `EXECUTE` may run any of them.
const WRITING: [&str; 15] = [
    "alter", "copy", "create", "delete", "drop", "execute", "grant", "insert", "merge", "nextval", "refresh", "revoke",
    "setval", "truncate", "update",
];

/// Differs once a view or function is made, replaced, renamed or dropped.
const FINGERPRINT: &str = "
    SELECT concat(count(*), ':', sum(hashtext(xmin::text))) FROM (
        SELECT xmin FROM pg_rewrite WHERE oid >= 16384
        UNION ALL SELECT xmin FROM pg_class WHERE oid >= 16384 AND relkind = 'v'
        UNION ALL SELECT xmin FROM pg_proc WHERE oid >= 16384) defined";

#[derive(Default)]
pub struct Definitions {
    names: Arc<Names>,
    fingerprint: String,
    /// The server's snapshot when they were last checked. While it stays the same, nothing has been committed.
    pub snapshot: String,
}

#[derive(Default)]
struct Names {
    depend_on_role: HashSet<String>,
    hide_writes: HashSet<String>,
}

/// A view or function.
struct Definition {
    name: String,
    /// The names and keywords of its source in order, then the names in its stored parse tree.
    words: Vec<String>,
    runs_as_owner: bool,
    is_trigger: bool,
}

impl Definition {
    fn of(row: &Row) -> Result<Self, Error> {
        let in_source = scan(row.try_get(1)?).1.into_iter().map(Token::into_name);
        let words = in_source.chain(row.try_get::<_, Vec<Option<String>>>(2)?).flatten().collect();
        Ok(Self { name: row.try_get(0)?, words, runs_as_owner: row.try_get(3)?, is_trigger: row.try_get(4)? })
    }
}

impl Definitions {
    /// What the catalog holds now. The definitions are read again only if one has changed.
    pub async fn refreshed(&self, client: &Client, snapshot: String) -> Result<Self, Error> {
        let fingerprint: String = client.query_typed_one(FINGERPRINT, &[]).await?.try_get(0)?;
        if fingerprint == self.fingerprint {
            return Ok(Self { names: self.names.clone(), fingerprint, snapshot });
        }
        let rows = client.query_typed(include_str!("definitions.sql"), &[]).await?;
        let all = rows.iter().map(Definition::of).collect::<Result<Vec<_>, _>>()?;
        let names = Names { depend_on_role: depending_on_role(&all), hide_writes: hiding_writes(&all) };
        Ok(Self { names: Arc::new(names), fingerprint, snapshot })
    }

    pub fn depend_on_role(&self, sql: &Sql<'_>) -> bool {
        sql.names().any(|name| is_among(name, &DEPEND_ON_ROLE) || self.names.depend_on_role.contains(name))
    }

    /// Whether the statement can write and catch the refusal, so that a read-only transaction would not show it.
    pub fn hide_writes(&self, sql: &Sql<'_>) -> bool {
        sql.names().any(|name| self.names.hide_writes.contains(name))
    }
}

fn depending_on_role(definitions: &[Definition]) -> HashSet<String> {
    // A SECURITY DEFINER function never sees the caller's role.
    users_of(definitions.iter().filter(|defined| !defined.runs_as_owner), |name| is_among(name, &DEPEND_ON_ROLE))
}

/// The functions that have an exception handler and reach a write, and the views and functions that reach those.
fn hiding_writes(definitions: &[Definition]) -> HashSet<String> {
    let callable = || definitions.iter().filter(|defined| !defined.is_trigger);
    let writers = users_of(callable(), |word| WRITING.contains(&word));
    let catches = |defined: &&Definition| defined.words.windows(2).any(|pair| pair == ["exception", "when"]);
    let catchers = callable().filter(catches).map(|defined| defined.name.clone());
    let mut hiders: HashSet<_> = catchers.filter(|name| writers.contains(name)).collect();
    hiders.extend(users_of(callable(), |name| hiders.contains(name)));
    hiders
}

/// The definitions that use a word that is sought, themselves or through others.
fn users_of<'a>(
    definitions: impl Iterator<Item = &'a Definition>,
    is_sought: impl Fn(&str) -> bool,
) -> HashSet<String> {
    let mut users = HashMap::<&str, Vec<&str>>::new();
    for Definition { name, words, .. } in definitions {
        words.iter().for_each(|used| users.entry(used).or_default().push(name));
    }
    let mut to_follow: Vec<_> = users.keys().copied().filter(|used| is_sought(used)).collect();
    let mut found = HashSet::new();
    while let Some(used) = to_follow.pop() {
        to_follow.extend(users.get(used).into_iter().flatten().filter(|user| found.insert(user.to_string())));
    }
    found
}
