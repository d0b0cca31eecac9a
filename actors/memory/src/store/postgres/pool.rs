//! The connections to one database, and how a transaction begins and ends on them.

use std::time::{Duration, Instant};

use base::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use sql::{Endpoint, identifier};

use super::connection::{Connection, Health};
use crate::store::migrations;
use crate::store::transaction::{Store, Transaction};

const DEFAULT_SCHEMA: &str = "better_mcp";
const CLOCK: &str = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint";
const SHORTEST_SILENCE: Duration = Duration::from_secs(5);
/// For one statement of a migration, a rebuild or a copy, and for the pause between two.
const LONG_PATIENCE: Duration = Duration::from_mins(10);
const LONG_SILENCE: Duration = Duration::from_mins(1);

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

    fn begin_migrated(&self, connection: &mut Connection, mode: Mode, extent: Extent) -> Result<()> {
        self.begin(connection, mode, extent)?;
        match check_schema(connection) {
            Ok(true) => return Ok(()),
            Err(error) if error.kind == ErrorKind::Busy || connection.health.get() != Health::Good => {
                return Err(error);
            }
            // The schema is old, new or missing. Migrating it finds out which.
            _ => connection.roll_back(),
        }
        // The wait for the lock is a call's, and only the work under it may take long.
        self.begin(connection, Mode::Write, extent)?;
        connection.flush()?;
        self.set_timeouts(connection, Extent::WholeMemory)?;
        self.migrate(connection).and_then(|()| commit(connection, Mode::Write))?;
        self.begin(connection, mode, extent)?;
        check_schema(connection).map(drop)
    }

    /// One lock puts all writes in a row, as SQLite's does.
    fn begin(&self, connection: &mut Connection, mode: Mode, extent: Extent) -> Result<()> {
        let schema = identifier(self.schema());
        let isolation = if mode == Mode::Read { "REPEATABLE READ READ ONLY" } else { "READ COMMITTED READ WRITE" };
        connection.execute_script(&format!(
            "BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = {schema}, pg_temp; SET LOCAL jit = off"
        ))?;
        self.set_timeouts(connection, extent)?;
        if mode == Mode::Write {
            connection.execute_script(&format!(
                "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
                 SELECT pg_advisory_xact_lock({})",
                self.lock_number()
            ))?;
        }
        Ok(())
    }

    /// The database also ends a transaction whose server has gone quiet, as a closed laptop does. That frees the
    /// write lock before those who wait for it give up.
    fn set_timeouts(&self, connection: &mut Connection, extent: Extent) -> Result<()> {
        let limits = match extent {
            Extent::OneCall => [self.endpoint.timeout(), SHORTEST_SILENCE.max(self.endpoint.timeout() / 2)],
            Extent::WholeMemory => [LONG_PATIENCE, LONG_SILENCE],
        };
        connection.patience = limits[0];
        let [statement, silence] = limits.map(|limit| limit.as_millis().min(i32::MAX as u128));
        connection.execute_script(&format!(
            "SET LOCAL statement_timeout = {statement}; SET LOCAL idle_in_transaction_session_timeout = {silence}"
        ))
    }

    /// All versions must agree on it.
    fn lock_number(&self) -> i64 {
        let digest = Sha256::digest(format!("better-mcp memory in {}", self.schema()));
        digest.iter().take(7).fold(0, |number, byte| number << 8 | i64::from(*byte))
    }

    fn migrate(&self, connection: &mut Connection) -> Result<()> {
        let now = Store::new(connection).column(&format!("SELECT {CLOCK}"), ())?;
        connection.set_time(now[0])?;
        let store = &Store::new(connection);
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
        migrations::bring_up_to_date(store).map_err(|error| self.about(error))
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

/// Reads the clock, and says whether the schema is today's. Each transaction asks, since a newer server on another
/// machine may have changed it.
fn check_schema(connection: &mut Connection) -> Result<bool> {
    let sql = format!("SELECT {CLOCK}, count(*) FROM _migrations");
    let found = Store::new(connection).first(&sql, (), |row| Ok((row.get(0)?, row.get::<i64>(1)?)))?;
    let (milliseconds, applied) = found.unwrap_or_default();
    connection.set_time(milliseconds)?;
    Ok(applied as usize == migrations::COUNT)
}

fn commit(connection: &Connection, mode: Mode) -> Result<()> {
    let committed = connection.execute_script("COMMIT").and_then(|()| connection.flush());
    match (mode, connection.health.get()) {
        (_, Health::Good) => committed,
        // What was read is right all the same.
        (Mode::Read, _) => Ok(()),
        (Mode::Write, _) => committed
            .map_err(|error| error.hint("The change may or may not have been saved: check before you repeat it.")),
    }
}
