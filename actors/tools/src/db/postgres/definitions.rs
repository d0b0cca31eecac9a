//! What the database's own views and functions reach, kept until the catalog changes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use runtime::Call;
use tokio_postgres::{Client, Error, Row};

use super::lexer::{Token, scan};
use super::session::Session;
use super::{hidden_writes, role_dependence};

/// Differs once a view or function is made, replaced, renamed or dropped.
const FINGERPRINT: &str = "
    SELECT concat(count(*), ':', sum(hashtext(xmin::text))) FROM (
        SELECT xmin FROM pg_rewrite WHERE oid >= 16384
        UNION ALL SELECT xmin FROM pg_class WHERE oid >= 16384 AND relkind = 'v'
        UNION ALL SELECT xmin FROM pg_proc WHERE oid >= 16384) defined";

#[derive(Default)]
pub struct Definitions {
    pub names: Arc<Names>,
    fingerprint: String,
    /// The server's snapshot when they were last checked. While it stays the same, nothing has been committed.
    snapshot: String,
}

#[derive(Default)]
pub struct Names {
    pub depend_on_role: HashSet<String>,
    pub hide_writes: HashSet<String>,
}

/// A view or function.
pub struct Definition {
    pub name: String,
    /// The names and keywords of its source in order, then the names in its stored parse tree.
    pub words: Vec<String>,
    pub runs_as_owner: bool,
    pub is_trigger: bool,
}

impl Definition {
    fn of(row: &Row) -> Result<Self, Error> {
        let in_source = scan(row.try_get(1)?).1.into_iter().map(Token::into_name);
        let words = in_source.chain(row.try_get::<_, Vec<Option<String>>>(2)?).flatten().collect();
        Ok(Self { name: row.try_get(0)?, words, runs_as_owner: row.try_get(3)?, is_trigger: row.try_get(4)? })
    }
}

/// Catches up with what was committed before the session's last read.
pub async fn refresh(session: &mut Session, call: &Call) -> Result<(), Error> {
    let known = session.connector.definitions.load_full();
    // A read that failed, or a report, leaves no snapshot.
    if known.snapshot == session.snapshot && !session.snapshot.is_empty() {
        return Ok(());
    }
    let begin = session.begin("READ ONLY", call) + "SET LOCAL jit = off; SET LOCAL search_path = pg_catalog";
    let (client, snapshot) = (session.client(), session.snapshot.clone());
    let (begun, current) = futures::join!(client.batch_execute(&begin), current(client, &known, snapshot));
    let current = session.end("ROLLBACK", begun.and(current)).await?;
    session.connector.definitions.store(Arc::new(current));
    Ok(())
}

async fn current(client: &Client, known: &Definitions, snapshot: String) -> Result<Definitions, Error> {
    let fingerprint: String = client.query_typed_one(FINGERPRINT, &[]).await?.try_get(0)?;
    let names = match fingerprint == known.fingerprint {
        true => known.names.clone(),
        false => {
            let rows = client.query_typed(include_str!("definitions.sql"), &[]).await?;
            let all = rows.iter().map(Definition::of).collect::<Result<Vec<_>, _>>()?;
            Names { depend_on_role: role_dependence::dependents(&all), hide_writes: hidden_writes::hiders(&all) }.into()
        }
    };
    Ok(Definitions { names, fingerprint, snapshot })
}

/// The definitions that use a word that is sought, themselves or through others.
pub fn users_of<'a>(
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
