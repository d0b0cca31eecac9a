//! The memory as one transaction sees it, and the little that it needs of a database.

use std::cell::OnceCell;

use base::Result;
use jiff::Timestamp;

use super::values::{FromValue, Params, Row, Value};
use crate::records::iso_time;

/// Takes each row in turn, and says whether to go on.
pub type Visit<'a> = &'a mut dyn FnMut(&Row) -> Result<bool>;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

/// An open transaction of SQLite or PostgreSQL. One that writes is the only one that does, on any machine.
pub trait Transaction {
    fn dialect(&self) -> Dialect;

    /// By the database's clock.
    fn time(&self) -> Timestamp;

    /// The statement may run later, and its failure then is that of a later call.
    fn execute(&self, sql: &str, values: &[Value]) -> Result<()>;

    /// The same for several statements with no placeholders.
    fn execute_script(&self, sql: &str) -> Result<()>;

    /// Waits for the statements so far.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Undoes all since that savepoint, also what has not run yet.
    fn roll_back_to(&self, savepoint: &str) -> Result<()> {
        self.execute_script(&format!("ROLLBACK TO {savepoint}"))
    }

    fn scan(&self, sql: &str, values: &[Value], visit: Visit) -> Result<()>;

    /// Runs a query of one placeholder with each of the keys, in their order.
    fn scan_each(&self, sql: &str, keys: &[Value], visit: Visit) -> Result<()> {
        keys.chunks(1).try_for_each(|key| self.scan(sql, key, visit))
    }

    /// How many rows are worth loading at once when only the first may be needed.
    fn read_ahead(&self) -> usize {
        1
    }
}

/// The memory as one call sees it.
pub struct Store<'a> {
    pub(super) transaction: &'a dyn Transaction,
    /// Who the audit log names.
    pub(crate) agent: Option<&'a str>,
    now: OnceCell<(Timestamp, String)>,
}

impl<'a> Store<'a> {
    pub(super) fn new(transaction: &'a dyn Transaction) -> Self {
        Self { transaction, agent: None, now: OnceCell::new() }
    }

    /// The same transaction, for a call by this agent.
    pub(super) fn for_agent(&self, agent: Option<&'a str>) -> Self {
        Self { agent, ..Self::new(self.transaction) }
    }

    /// The time of this call, by the database's clock.
    pub(crate) fn time(&self) -> Timestamp {
        self.clock().0
    }

    /// The same, as it is stored.
    pub(crate) fn now(&self) -> &str {
        &self.clock().1
    }

    fn clock(&self) -> &(Timestamp, String) {
        self.now.get_or_init(|| {
            let time = self.transaction.time();
            (time, iso_time(time))
        })
    }

    /// Whether other machines may use this memory too.
    pub(crate) fn is_shared(&self) -> bool {
        self.dialect(false, true)
    }

    /// Chooses, where the two databases must be told different things.
    pub(super) fn dialect<T>(&self, sqlite: T, postgres: T) -> T {
        if self.transaction.dialect() == Dialect::Sqlite { sqlite } else { postgres }
    }

    pub(super) fn execute(&self, sql: &str, values: impl Params) -> Result<()> {
        self.transaction.execute(sql, &values.values())
    }

    pub(super) fn execute_script(&self, sql: &str) -> Result<()> {
        self.transaction.execute_script(sql)
    }

    /// `visit` says whether to go on. PostgreSQL sends every row even so, unless the query has a `LIMIT`.
    pub(super) fn scan(
        &self,
        sql: &str,
        values: impl Params,
        mut visit: impl FnMut(&Row) -> Result<bool>,
    ) -> Result<()> {
        self.transaction.scan(sql, &values.values(), &mut visit)
    }

    pub(super) fn first<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.scan(sql, values, |row| read(row).map(|found| first = Some(found)).map(|()| false))?;
        Ok(first)
    }

    pub(super) fn all<T>(&self, sql: &str, values: impl Params, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.scan(sql, values, |row| read(row).map(|found| all.push(found)).map(|()| true))?;
        Ok(all)
    }

    /// What a query of one placeholder finds for each of the keys, in their order, with one trip to the database.
    pub(super) fn all_of_each<T>(
        &self,
        sql: &str,
        keys: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let mut keep = |row: &Row| read(row).map(|found| all.push(found)).map(|()| true);
        self.transaction.scan_each(sql, &keys.values(), &mut keep)?;
        Ok(all)
    }

    pub(super) fn column<T: FromValue>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.all(sql, values, |row| row.get(0))
    }

    pub(super) fn count(&self, sql: &str, values: impl Params) -> Result<usize> {
        Ok(self.first(sql, values, |row| row.get::<i64>(0))?.unwrap_or(0) as usize)
    }
}
