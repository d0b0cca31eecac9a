//! The actor that keeps one pool for each URL.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use base::Result;
use base::origin::Origin;
use base::settings::Project;
use base::stamps::Stamps;
use base::toolset::Toolset;
use base::work::Work;
use runtime::Call;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;
use sql::Database;

use super::destination::{self, Found};

/// An open connection blocks `DROP DATABASE` and keeps a serverless database awake, so idle ones are closed.
const IDLE_LIFETIME: Duration = Duration::from_secs(30);

pub struct DbActor {
    myself: Handle<Self>,
    pools: Vec<Arc<Database>>,
    shortcuts: Vec<Shortcut>,
    /// By project.
    pub(super) last_used: HashMap<String, Use>,
    sweep_is_due: bool,
}

/// What a project's URL came to in a call or a check.
#[derive(Clone)]
pub(super) struct Use {
    pub database: Result<Arc<Database>>,
    /// That of the last agent to use it.
    pub origin: Option<Arc<Origin>>,
    pub at: SystemTime,
}

/// Where a project's URL led in one environment. It saves the trip to another thread, which for a database on this
/// machine would be a large part of a small query.
struct Shortcut {
    /// New settings come with a new `Project`.
    project: Weak<Project>,
    origin: Weak<Origin>,
    env_files: Arc<Stamps>,
    database: Weak<Database>,
}

impl Shortcut {
    fn is_for(&self, call: &Call) -> bool {
        self.project.as_ptr() == Arc::as_ptr(&call.project) && self.origin.as_ptr() == Arc::as_ptr(&call.caller.origin)
    }

    fn is_in_use(&self) -> bool {
        self.project.strong_count() > 0 && self.origin.strong_count() > 0
    }
}

impl Owner for DbActor {
    const NAME: &str = "db";
    const TOOLSET: Toolset = Toolset::Db;
    /// The projects of a monorepo mostly inherit one URL, and must not each open a pool to it.
    const SCOPE: Scope = Scope::Repository;

    fn new(setup: Setup<Self>) -> Self {
        let (pools, shortcuts, last_used) = Default::default();
        Self { myself: setup.myself, pools, shortcuts, last_used, sweep_is_due: false }
    }
}

impl DbActor {
    /// The database that the project's URL names in this caller's environment.
    pub(super) fn database(&mut self, call: &Call) -> Work<Arc<Database>> {
        let shortcut = self.shortcuts.iter().find(|shortcut| shortcut.is_for(call));
        let known = shortcut.and_then(|shortcut| Some((shortcut.database.upgrade()?, shortcut.env_files.clone())));
        if let Some((database, _)) = &known {
            self.note_use(call, Ok(database.clone()));
        }
        let (myself, call) = (self.myself.clone(), call.clone());
        Work::future(async move {
            if let Some((database, env_files)) = known
                && env_files.hold()
            {
                return Ok(database);
            }
            let asking = call.clone();
            let find = move || destination::find(&asking.workspace, &asking.project, &asking.caller.origin);
            let found = Work::blocking(find).await;
            let keep = move |actor: &mut Self| {
                let database = found.map(|found| actor.keep(found, &call));
                actor.note_use(&call, database.clone());
                database
            };
            myself.ask(keep).await?
        })
    }

    /// Returns the pool that is already there for the same database, if there is one.
    pub(super) fn pool(&mut self, database: Database) -> Arc<Database> {
        let known = self.pools.iter().find(|pool| pool.is_same_as(&database)).cloned();
        known.unwrap_or_else(|| self.pools.push_mut(Arc::new(database)).clone())
    }

    fn keep(&mut self, Found { database, env_files }: Found, call: &Call) -> Arc<Database> {
        let database = self.pool(database);
        self.shortcuts.retain(|shortcut| shortcut.is_in_use() && !shortcut.is_for(call));
        self.shortcuts.extend(env_files.map(|env_files| Shortcut {
            project: Arc::downgrade(&call.project),
            origin: Arc::downgrade(&call.caller.origin),
            env_files: env_files.into(),
            database: Arc::downgrade(&database),
        }));
        database
    }

    fn note_use(&mut self, call: &Call, database: Result<Arc<Database>>) {
        let origin = Some(call.caller.origin.clone());
        self.last_used.insert(call.project.name.clone(), Use { database, origin, at: SystemTime::now() });
        self.schedule_sweep();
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
        self.pools.retain(|database| {
            let open = database.close_idle(IDLE_LIFETIME) > 0;
            any_open |= open;
            open || Arc::strong_count(database) > 1
        });
        if any_open {
            self.schedule_sweep();
        }
    }
}
