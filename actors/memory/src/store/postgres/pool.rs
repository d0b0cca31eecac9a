//! The connections to one database, and how a transaction begins and ends on them.

use std::time::{Duration, Instant};

use base::error::Context;
use base::{Error, Result};
use jiff::Timestamp;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use sql::{Endpoint, MEMORY_MARK, identifier};

use super::connection::{Connection, Health};
use crate::store::migrations;
use crate::store::transaction::{Store, Transaction};

const DEFAULT_SCHEMA: &str = "better_mcp";
/// After this the database ends a transaction whose server has gone quiet, as a closed laptop does, and so frees the
/// write lock.
const ABANDONED_AFTER: Duration = Duration::from_secs(5);
/// For one statement of a migration, a rebuild or a copy.
const LONG_PATIENCE: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Read,
    Write,
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    OneCall,
    WholeMemory,
}

/// All of it blocks.
pub struct Pool {
    endpoint: Endpoint,
    /// Each with the time of its last use.
    idle: Mutex<Vec<(Connection, Instant)>>,
    /// When the database last gave no answer. Those who were waiting behind that call need not each find out again.
    outage: Mutex<Option<(Instant, Error)>>,
}

impl Pool {
    /// Connects to nothing yet.
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, idle: Mutex::default(), outage: Mutex::default() }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub fn write<R>(&self, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        self.transact(Mode::Write, Extent::OneCall, job)
    }

    /// `asked` is when the call began to wait for its turn.
    pub fn read<R>(&self, asked: Instant, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        if let Some((_, error)) = self.outage.lock().as_ref().filter(|(noticed, _)| *noticed > asked) {
            return Err(error.clone());
        }
        self.transact(Mode::Read, Extent::OneCall, job)
    }

    /// Like [`Self::write`], with time for work on the whole memory.
    pub fn write_all<R>(&self, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        self.transact(Mode::Write, Extent::WholeMemory, job)
    }

    pub fn read_all<R>(&self, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        self.transact(Mode::Read, Extent::WholeMemory, job)
    }

    /// Like [`Self::write_all`], but a row may come before its parent or have none.
    pub fn fill<R>(&self, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        let sql = "SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
                       format('ALTER TABLE %s ADD CONSTRAINT %I %s NOT VALID', conrelid::regclass, conname,
                           pg_get_constraintdef(pg_constraint.oid))
                   FROM pg_constraint JOIN pg_namespace ON pg_namespace.oid = connamespace
                   WHERE contype = 'f' AND nspname = current_schema()";
        self.write_all(|store| {
            let keys: Vec<(String, String)> = store.all(sql, (), |row| Ok((row.get(0)?, row.get(1)?)))?;
            keys.iter().try_for_each(|(remove, _)| store.execute_script(remove))?;
            let result = job(store)?;
            keys.iter().try_for_each(|(_, restore)| store.execute_script(restore))?;
            Ok(result)
        })
    }

    /// Fails unless there is a memory already, and makes none.
    pub fn require_memory(&self) -> Result<()> {
        let mut connection = self.connect()?;
        self.begin(&mut connection, Mode::Read, Extent::OneCall)?;
        match migrations::any_applied(&Store::new(&connection)).map_err(|error| self.about(error))? {
            true => Ok(()),
            false => Err(Error::not_found(format!("There is no memory in {}", self.name()))),
        }
    }

    pub fn close_idle(&self, lifetime: Duration) {
        self.idle.lock().retain(|(_, last_used)| last_used.elapsed() < lifetime);
    }

    /// For messages.
    pub fn name(&self) -> String {
        format!("the schema {} of {}", self.schema(), self.endpoint.address())
    }

    fn schema(&self) -> &str {
        self.endpoint.schema().unwrap_or(DEFAULT_SCHEMA)
    }

    fn transact<R>(&self, mode: Mode, extent: Extent, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        let connection = self.begin_on_any(mode, extent)?;
        let result = job(&Store::new(&connection)).and_then(|result| commit(&connection, mode).map(|()| result));
        self.release(connection, result)
    }

    /// A connection in a new transaction, on today's schema.
    fn begin_on_any(&self, mode: Mode, extent: Extent) -> Result<Connection> {
        loop {
            let idle = self.idle.lock().pop();
            let was_idle = idle.is_some();
            let mut connection = idle.map_or_else(|| self.connect(), |(connection, _)| Ok(connection))?;
            match self.begin_migrated(&mut connection, mode, extent) {
                Ok(()) => return Ok(connection),
                // The database may have restarted since, and nothing has been done yet.
                Err(_) if was_idle && connection.health.get() == Health::Closed => {}
                Err(error) => return self.release(connection, Err(error)),
            }
        }
    }

    fn connect(&self) -> Result<Connection> {
        Connection::open(&self.endpoint).inspect_err(|error| self.note_outage(error))
    }

    /// Each transaction checks the schema, since a newer server on another machine may have changed it.
    fn begin_migrated(&self, connection: &mut Connection, mode: Mode, extent: Extent) -> Result<()> {
        if self.begin(connection, mode, extent)? {
            return Ok(());
        }
        connection.roll_back();
        // The wait for the lock is a call's, and only the work under it may take long.
        self.begin(connection, Mode::Write, extent)?;
        connection.execute_script(&self.timeouts(Extent::WholeMemory))?;
        connection.patience = LONG_PATIENCE;
        self.migrate(&Store::new(connection)).and_then(|()| commit(connection, Mode::Write))?;
        self.begin(connection, mode, extent).map(drop)
    }

    /// Says whether the schema is today's. One lock puts all writes in a row, as SQLite's does.
    fn begin(&self, connection: &mut Connection, mode: Mode, extent: Extent) -> Result<bool> {
        let (schema, timeouts) = (identifier(self.schema()), self.timeouts(extent));
        let settings = format!("SET LOCAL search_path = {schema}, pg_temp; SET LOCAL jit = off; {timeouts}");
        connection.patience = if extent == Extent::OneCall { self.endpoint.timeout() } else { LONG_PATIENCE };
        connection.execute_script(&match mode {
            Mode::Read => format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {settings}"),
            Mode::Write => format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; {settings};
                 SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
                 SELECT pg_advisory_xact_lock({})",
                self.lock_number()
            ),
        })?;
        let sql = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint,
                       (SELECT description FROM pg_description
                        WHERE objoid = to_regclass('_migrations') AND classoid = 'pg_class'::regclass AND objsubid = 0)";
        let found = Store::new(connection).first(sql, (), |row| Ok((row.get(0)?, row.get::<Option<String>>(1)?)))?;
        let (milliseconds, mark) = found.unwrap_or_default();
        connection.time = Timestamp::from_millisecond(milliseconds).context("Cannot read the database's clock")?;
        Ok(mark == Some(current_mark()))
    }

    fn timeouts(&self, extent: Extent) -> String {
        let limits = match extent {
            Extent::OneCall => [self.endpoint.timeout(), ABANDONED_AFTER],
            Extent::WholeMemory => [LONG_PATIENCE, Duration::from_mins(1)],
        };
        let [statement, idle] = limits.map(|limit| limit.as_millis().min(i32::MAX as u128));
        format!("SET LOCAL statement_timeout = {statement}; SET LOCAL idle_in_transaction_session_timeout = {idle}")
    }

    /// All versions must agree on it.
    fn lock_number(&self) -> i64 {
        let digest = Sha256::digest(format!("better-mcp memory in {}", self.schema()));
        digest.iter().take(7).fold(0, |number, byte| number << 8 | i64::from(*byte))
    }

    fn migrate(&self, store: &Store) -> Result<()> {
        let sql = "SELECT current_setting('server_encoding'), EXISTS (SELECT FROM pg_namespace WHERE nspname = ?)";
        let found = store.first(sql, [self.schema()], |row| Ok((row.get::<String>(0)?, row.get::<bool>(1)?)))?;
        let (encoding, has_schema) = found.unwrap_or_default();
        if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
            let error = Error::failed(format!("Its encoding is {encoding}, which cannot hold all text"));
            return Err(self.about(error.hint("Make a database with ENCODING 'UTF8'.")));
        }
        // IF NOT EXISTS would need the right to create schemas even where one is there.
        if !has_schema {
            let create = format!("CREATE SCHEMA {}", identifier(self.schema()));
            let created = store.execute_script(&create).and_then(|()| store.transaction.flush());
            created.map_err(|error| error.hint(format!("Its owner can run: {create} AUTHORIZATION <this role>")))?;
        }
        migrations::bring_up_to_date(store).map_err(|error| self.about(error))?;
        store.execute_script(&format!("COMMENT ON TABLE _migrations IS '{}'", current_mark()))
    }

    /// Gives a connection back, if it is still of use, and passes on what came of its transaction.
    fn release<R>(&self, connection: Connection, result: Result<R>) -> Result<R> {
        if let Err(error) = &result {
            connection.roll_back();
            if connection.health.get() == Health::Silent {
                self.note_outage(error);
            }
        }
        if connection.health.get() == Health::Good {
            self.idle.lock().push((connection, Instant::now()));
        }
        result
    }

    fn note_outage(&self, error: &Error) {
        self.idle.lock().clear();
        *self.outage.lock() = Some((Instant::now(), error.clone()));
    }

    fn about(&self, error: Error) -> Error {
        Error::new(error.kind, format!("Cannot use {}. {error}", self.name()))
    }
}

/// The comment on the table of migrations. Unlike the table's rows, it can be asked for where there is no table.
fn current_mark() -> String {
    format!("{MEMORY_MARK} at {}", migrations::LATEST)
}

fn commit(connection: &Connection, mode: Mode) -> Result<()> {
    let committed = connection.execute_script("COMMIT").and_then(|()| connection.flush());
    committed.map_err(|error| match (mode, connection.health.get()) {
        (Mode::Write, Health::Closed | Health::Silent) => {
            error.hint("The change may or may not have been saved: check before you repeat it.")
        }
        _ => error,
    })
}
