//! The database tools, and the actor that keeps one pool for each URL.

mod database;
mod destination;
mod postgres;
mod query;
mod rows;
mod schema;
mod sqlite;
mod state;
mod url;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base::toolset::Toolset;
use base::variables::Variables;
use base::{Error, Result};
use runtime::Call;
use runtime::entry::Entry;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;

use self::database::Database;
use self::postgres::Fallbacks;

pub(crate) use self::destination::waiting;
pub use self::url::{DatabaseUrl, URL_FORMS};

/// An open connection blocks `DROP DATABASE` and keeps a serverless database awake, so idle ones are closed.
const IDLE_LIFETIME: Duration = Duration::from_secs(30);

pub(crate) fn tools() -> Vec<Entry> {
    vec![Entry::of::<query::Query>(), Entry::of::<schema::Describe>(), Entry::of::<state::State>()]
}

/// The expanded URL, the folder that its relative paths start from, the pool's size, and the caller's variables.
type PoolKey = (String, PathBuf, usize, Fallbacks);

pub struct DbActor {
    myself: Handle<Self>,
    pools: HashMap<PoolKey, Arc<Database>>,
    /// What each project's last call came to.
    last_used: HashMap<String, Result<Arc<Database>>>,
    sweep_is_due: bool,
}

impl Owner for DbActor {
    const NAME: &str = "db";
    const TOOLSET: Toolset = Toolset::Db;
    /// The projects of a monorepo mostly inherit one URL, and must not each open a pool to it.
    const SCOPE: Scope = Scope::Workspace;

    fn new(setup: Setup<Self>) -> Self {
        Self { myself: setup.myself, pools: HashMap::new(), last_used: HashMap::new(), sweep_is_due: false }
    }
}

impl DbActor {
    /// The database that the project's URL names in this caller's environment.
    fn database(&mut self, call: &Call) -> Result<Arc<Database>> {
        let database = self.find_or_add(call);
        self.last_used.insert(call.project.name.clone(), database.clone());
        self.schedule_sweep();
        database
    }

    fn find_or_add(&mut self, call: &Call) -> Result<Arc<Database>> {
        let settings = &call.project.db;
        let variables = Variables::in_project(&call.workspace, &call.project, &call.caller.origin);
        let url = variables.expand(&settings.url).map_err(|error| error.hint("tools.db.url needs it."))?;
        let url = url.trim();
        let form =
            DatabaseUrl::recognise(url).ok_or_else(|| Error::invalid(format!("tools.db.url must be {URL_FORMS}")))?;
        if let Some(grant) = waiting(&call.workspace, &call.project, &variables, url).first() {
            return Err(grant.into());
        }
        let base = if form.may_name_files() { settings.base.clone() } else { PathBuf::new() };
        let key = (url.to_owned(), base, settings.pool_size, Fallbacks::of(&call.caller.origin));
        if let Some(known) = self.pools.get(&key) {
            return Ok(known.clone());
        }
        let database = Arc::new(Database::new(url, form, settings, &key.3)?);
        self.pools.insert(key, database.clone());
        Ok(database)
    }

    fn schedule_sweep(&mut self) {
        if !std::mem::replace(&mut self.sweep_is_due, true) {
            let myself = self.myself.clone();
            tokio::spawn(async move {
                tokio::time::sleep(IDLE_LIFETIME).await;
                myself.tell(Self::sweep);
            });
        }
    }

    /// Closes idle connections, and comes back only while some are open.
    fn sweep(&mut self) {
        self.sweep_is_due = false;
        let mut any_open = false;
        self.pools.retain(|_, database| {
            let open = database.close_idle(IDLE_LIFETIME) > 0;
            any_open |= open;
            open || Arc::strong_count(database) > 1
        });
        if any_open {
            self.schedule_sweep();
        }
    }
}
