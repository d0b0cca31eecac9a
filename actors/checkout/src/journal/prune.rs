//! Keeping the journal within its bounds.
//!
//! History is dropped when it is old, or when room is short. Uncommitted work is never dropped for room: the last
//! version of each file in `files`, both sides of an open loss, and the steps that `files` has yet to take in. The one
//! exception is a file that is lost again and again, as a database is that every test run rewrites.

use std::time::{Duration, Instant};

use base::os::files::free_bytes;
use base::{Error, Result};
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::change::{ChangeId, KEPT_FOR, NewChange};
use super::contents::Contents;
use super::database::{execute, in_transaction};
use super::state::Journal;

const PRUNE_AFTER_BYTES: usize = 16 << 20;
const PRUNE_AFTER: Duration = Duration::from_hours(1);
const BYTES_PER_STEP: usize = 400;

/// The versions that history names.
pub(super) const IN_HISTORY: &str = "
    SELECT before_version FROM steps UNION SELECT after_version FROM steps
    UNION SELECT with_version FROM losses UNION SELECT without_version FROM losses";

/// The steps that may go, with about what each takes, in the order in which they go.
///
/// First comes whatever lies more than ?2 bytes back in its own file's history, the deepest first, so that a file that
/// churns pays for itself. Then come the oldest steps.
const DROPPABLE: &str = "
    WITH weighed AS (
        SELECT change, number, path, ?1 + coalesce(size, length(bytes), 0) AS weight FROM steps
        LEFT JOIN patches ON patches.version = before_version
        LEFT JOIN contents ON contents.version = before_version
        WHERE attributed AND change < (SELECT max(id) FROM changes)
    ), placed AS (
        SELECT *, sum(weight) OVER (PARTITION BY path ORDER BY change DESC) - weight AS depth FROM weighed
    )
    SELECT change, number, weight FROM placed ORDER BY max(depth, ?2) DESC, change";

/// The versions that stay when room is short. Of a file's losses, those are the ones in its last ?1 bytes of them.
const NEEDED_DESPITE_CHURN: &str = "
    SELECT before_version FROM steps UNION SELECT after_version FROM steps UNION SELECT version FROM files
    UNION SELECT iif(is_with, with_version, without_version) FROM (
        SELECT *, sum(weight) OVER (PARTITION BY path ORDER BY change DESC) - weight AS depth FROM (
            SELECT losses.*, ifnull(
                (SELECT sum(size) FROM patches WHERE version IN (with_version, without_version)), 0
            ) AS weight FROM losses
        )
    ), (SELECT true AS is_with UNION SELECT false) WHERE depth <= ?1";

impl Journal {
    /// Prunes if that is due. It is called before each change is added.
    pub(super) fn make_room(&self, change: &NewChange) -> Result<()> {
        let added = self.contents.take_growth() + change.steps.len() * BYTES_PER_STEP;
        let mut growth = self.growth.lock();
        match &mut *growth {
            Some((pruned, grown)) if pruned.elapsed() < PRUNE_AFTER && *grown < PRUNE_AFTER_BYTES => *grown += added,
            _ => {
                self.database.connected(|connection| self.prune(connection))?;
                *growth = Some((Instant::now(), added));
            }
        }
        Ok(())
    }

    fn prune(&self, connection: &mut Connection) -> rusqlite::Result<()> {
        let free = self.contents.folder.parent().and_then(|state_dir| free_bytes(state_dir).ok());
        let budget =
            crate::disk_budget::for_journal(self.bytes_on_disk(connection)?.unsigned_abs(), free).cast_signed();
        in_transaction(connection, |transaction| {
            if expire(transaction, Timestamp::now() - KEPT_FOR)? {
                drop_unneeded(transaction, &self.contents)?;
            }
            fit(transaction, &self.contents, budget)
        })?;
        // Free pages are soon used again, so the file is only rewritten once they are a large part of it.
        let [all, unused] = [page_bytes(connection, "page_count")?, page_bytes(connection, "freelist_count")?];
        if unused > (all / 2).max(1 << 20)
            && let Err(error) = rewrite(connection)
        {
            tracing::warn!("The journal's file cannot be made smaller: {error}");
        }
        Ok(())
    }

    pub(super) fn bytes_on_disk(&self, connection: &Connection) -> rusqlite::Result<i64> {
        Ok(page_bytes(connection, "page_count")? + self.contents.bytes_in_files())
    }

    /// Refuses a change of which only some steps are left.
    pub(crate) fn check_whole(&self, id: ChangeId) -> Result<()> {
        if self.database.rows("SELECT 1 FROM changes WHERE id = ? AND is_partial", [id.0], |_| Ok(()))?.is_empty() {
            return Ok(());
        }
        Err(Error::not_found(format!(
            "Change {id} cannot be undone: the journal has dropped part of it, for room or by `better-mcp forget`"
        ))
        .hint("Nothing was changed."))
    }
}

fn page_bytes(connection: &Connection, counter: &str) -> rusqlite::Result<i64> {
    let sql = format!("SELECT {counter} * page_size FROM pragma_{counter}, pragma_page_size");
    connection.query_row(&sql, [], |row| row.get(0))
}

/// Drops what is older than `before`, and says whether there was any. The parts of one change go together.
/// The newest change always stays, so that no id is given twice.
fn expire(connection: &Connection, before: Timestamp) -> rusqlite::Result<bool> {
    let expired = "
        WITH first_kept (id) AS (
            SELECT ifnull((SELECT id FROM changes WHERE time >= ? ORDER BY id LIMIT 1), max(id)) FROM changes
        ), with_part_kept AS (
            SELECT ifnull(part_of, id) FROM changes WHERE id IN (SELECT change FROM steps WHERE NOT attributed)
            UNION SELECT part_of FROM changes WHERE part_of < (SELECT id FROM first_kept) AND id >= (SELECT id FROM first_kept)
        )
        DELETE FROM changes
        WHERE id < (SELECT id FROM first_kept) AND NOT pending AND ifnull(part_of, id) NOT IN with_part_kept
        RETURNING id";
    let changes: Vec<i64> = connection
        .prepare(expired)?
        .query_map([before.as_microsecond()], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    for id in &changes {
        execute(connection, "DELETE FROM steps WHERE change = ?", [id])?;
        execute(connection, "DELETE FROM losses WHERE change = ?", [id])?;
    }
    let idle = "FROM files WHERE time < ? AND (NOT differs OR top IS NULL)";
    connection.execute(&format!("DELETE FROM owners WHERE path IN (SELECT path {idle})"), [before.as_microsecond()])?;
    Ok(connection.execute(&format!("DELETE {idle}"), [before.as_microsecond()])? + changes.len() > 0)
}

/// Drops steps until the journal takes no more than `budget`.
fn fit(connection: &Connection, contents: &Contents, budget: i64) -> rusqlite::Result<()> {
    let excess = || {
        let in_use = page_bytes(connection, "page_count")? - page_bytes(connection, "freelist_count")?;
        Ok::<_, rusqlite::Error>(in_use + contents.bytes_in_files() - budget)
    };
    if excess()? <= 0 {
        return Ok(());
    }
    // Each file may have this much history before it counts as churning. And this much stays in all, so that the
    // latest changes can be undone even where uncommitted work alone fills the budget.
    let share = budget / 32;
    contents.retain(connection, NEEDED_DESPITE_CHURN, [share])?;
    while let excess @ 1.. = excess()? {
        let mut statement = connection.prepare(DROPPABLE)?;
        let steps = statement.query_map(params![BYTES_PER_STEP as i64, share], |row| row.try_into())?;
        let steps: Vec<(i64, i64, i64)> = steps.collect::<Result<_, _>>()?;
        let droppable = steps.iter().map(|(.., weight)| weight).sum::<i64>() - share;
        // A weight is a guess, since versions are shared. So this may take several rounds, but never many small ones.
        let mut to_drop = excess.max(share / 4).min(droppable);
        if to_drop <= 0 {
            break;
        }
        for (change, number, weight) in steps {
            drop_steps(connection, "change = ?1 AND number = ?2", [change, number])?;
            to_drop -= weight;
            if to_drop <= 0 {
                break;
            }
        }
        let outlived = "DELETE FROM losses WHERE NOT is_open
                        AND NOT EXISTS (SELECT 1 FROM steps WHERE path = losses.path AND change <= losses.change)";
        connection.execute(outlived, [])?;
        drop_empty_changes(connection)?;
        contents.retain(connection, NEEDED_DESPITE_CHURN, [share])?;
    }
    Ok(())
}

/// Marks the changes that lose a step, so that none is undone by half.
pub(super) fn drop_steps(
    connection: &Connection,
    filter: &str,
    params: impl rusqlite::Params + Copy,
) -> rusqlite::Result<()> {
    let mark = format!(
        "WITH hit AS (SELECT change FROM steps WHERE {filter})
         UPDATE changes SET is_partial = 1 WHERE id IN (SELECT * FROM hit UNION SELECT part_of FROM changes WHERE id IN hit)"
    );
    execute(connection, &mark, params)?;
    execute(connection, &format!("DELETE FROM steps WHERE {filter}"), params).map(drop)
}

/// Drops the changes of which nothing is left, but for the newest.
pub(super) fn drop_empty_changes(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(
        "WITH filled AS (SELECT change FROM steps UNION SELECT change FROM losses)
         DELETE FROM changes WHERE (is_partial OR action = 'loss') AND id < (SELECT max(id) FROM changes)
         AND id NOT IN filled AND id NOT IN (SELECT part_of FROM changes WHERE part_of IS NOT NULL AND id IN filled)",
    )
}

pub(super) fn drop_unneeded(connection: &Connection, contents: &Contents) -> rusqlite::Result<()> {
    contents.retain(connection, &format!("{IN_HISTORY} UNION SELECT version FROM files"), [])
}

/// Writes the database anew and empties its log, so that nothing deleted is left in either.
pub(super) fn rewrite(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("VACUUM")?;
    if connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        return Err(rusqlite::Error::ToSqlConversionFailure("another program is reading it".into()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use base::text::Version;

    use super::*;

    struct History {
        _folder: tempfile::TempDir,
        connection: Connection,
        contents: Contents,
        random: fastrand::Rng,
    }

    fn day(number: i64) -> Timestamp {
        Timestamp::from_second(number * 86_400).unwrap()
    }

    impl History {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            let connection = super::super::database::open(Path::new(":memory:")).unwrap();
            let (contents, random) = (Contents::in_folder(folder.path()), fastrand::Rng::with_seed(1));
            Self { _folder: folder, connection, contents, random }
        }

        fn run(&self, sql: &str, params: impl rusqlite::Params) {
            self.connection.execute(sql, params).unwrap();
        }

        fn numbers(&self, sql: &str) -> Vec<i64> {
            self.connection.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().flatten().collect()
        }

        fn noise(&mut self, size: usize) -> Version {
            let mut bytes = vec![0; size];
            self.random.fill(&mut bytes);
            self.contents.keep(&self.connection, Version::of(&bytes), &bytes, None, false).unwrap();
            Version::of(&bytes)
        }

        /// Change `id`, on day `id`, which replaces that many bytes in each file.
        fn change(&mut self, id: i64, files: &[(&str, usize)]) {
            let sql = "INSERT INTO changes (id, time, project, action, path, pending) VALUES (?, ?, '', '', '', 0)";
            self.run(sql, [id, day(id).as_microsecond()]);
            for (number, (path, size)) in (0i64..).zip(files) {
                let sql = "INSERT INTO steps (change, number, path, before_version, attributed) VALUES (?, ?, ?, ?, 1)";
                let before = self.noise(*size);
                self.run(sql, params![id, number, path, before]);
            }
        }

        fn file(&mut self, path: &str, top: Option<&str>, differs: bool) -> Version {
            let version = self.noise(150_000);
            let sql = "INSERT INTO files (path, top, time, version, differs, ownership) VALUES (?, ?, 0, ?, ?, '')";
            self.run(sql, params![path, top, version, differs]);
            self.run("INSERT INTO owners (path, is_likely, is_absent) VALUES (?, 0, 0)", [path]);
            version
        }

        fn loss(&mut self, change: i64, is_open: bool) -> [Version; 2] {
            let versions = [self.noise(150_000), self.noise(150_000)];
            self.change(change, &[]);
            let sql = "INSERT INTO losses (change, path, with_version, without_version, victims, is_open)
                       VALUES (?, 'lost', ?, ?, '', ?)";
            self.run(sql, params![change, versions[0], versions[1], is_open]);
            versions
        }

        fn has(&self, version: Version) -> bool {
            self.contents.read(&self.connection, version).unwrap().is_some()
        }

        fn expire(&self, before_day: i64) -> Vec<i64> {
            expire(&self.connection, day(before_day)).unwrap();
            drop_unneeded(&self.connection, &self.contents).unwrap();
            self.numbers("SELECT id FROM changes")
        }

        fn fit(&self, budget: i64) -> Vec<i64> {
            fit(&self.connection, &self.contents, budget).unwrap();
            self.numbers("SELECT DISTINCT change FROM steps ORDER BY 1")
        }
    }

    #[test]
    fn old_changes_go_with_their_contents_but_not_by_halves() {
        let mut history = History::new();
        let lost = history.loss(1, true);
        (2..=9).for_each(|id| history.change(id, &[("a", 150_000)]));
        history.run("UPDATE steps SET attributed = 0 WHERE change = 2", []);
        history.run("UPDATE changes SET part_of = 4 WHERE id IN (5, 8)", []);
        assert_eq!(history.expire(8), [2, 4, 5, 8, 9]);
        assert!(!history.has(lost[0]));
        assert_eq!(history.expire(500), [2, 9]);
        assert_eq!(history.contents.bytes_in_files() / 150_000, 2);
    }

    #[test]
    fn only_uncommitted_work_outlasts_the_week() {
        let mut history = History::new();
        let versions =
            [history.file("a", Some("/"), true), history.file("b", Some("/"), false), history.file("c", None, true)];
        history.expire(1);
        assert_eq!(versions.map(|version| history.has(version)), [true, false, false]);
        assert_eq!(history.numbers("SELECT path = 'a' FROM owners"), [1]);
    }

    #[test]
    fn a_file_that_churns_loses_its_own_oldest_history() {
        let mut history = History::new();
        history.change(1, &[("deleted", 1_000_000)]);
        (2..=10).for_each(|id| history.change(id, &[("source", 3000)]));
        history.change(11, &[("source", 3000), ("churning", 200_000)]);
        (12..=60).for_each(|id| history.change(id, &[("churning", 200_000)]));
        let left = history.fit(4_000_000);
        assert_eq!(left, Vec::from_iter((1..=11).chain(left[11]..=60)));
        assert!((46..=50).contains(&left[11]), "{left:?}");
        assert_eq!(history.numbers("SELECT id FROM changes"), left);
        assert_eq!(history.numbers("SELECT id FROM changes WHERE is_partial"), [11]);
    }

    #[test]
    fn a_file_that_is_lost_again_and_again_keeps_its_latest_losses_and_costs_no_other_its_own() {
        let mut history = History::new();
        let once = history.loss(1, true);
        history.run("UPDATE losses SET path = 'other'", []);
        history.change(2, &[("source", 3000)]);
        let losses = Vec::from_iter((3..=40).map(|id| history.loss(id, true)));
        assert_eq!(history.fit(10_000_000), [2]);
        assert!(history.contents.bytes_in_files() < 1_000_000);
        assert_eq!([once, losses[37], losses[36]].as_flattened().iter().filter(|it| history.has(**it)).count(), 6);
    }

    #[test]
    fn with_no_churn_the_oldest_go() {
        let mut history = History::new();
        (1..=40).for_each(|id| history.change(id, &[(&id.to_string(), 200_000)]));
        let left = history.fit(4_000_000);
        assert_eq!(left, Vec::from_iter(left[0]..=40));
        assert!((21..=24).contains(&left[0]), "{left:?}");
    }

    #[test]
    fn uncommitted_work_and_the_latest_history_stay_whatever_the_budget() {
        let mut history = History::new();
        let (file, open, closed) = (history.file("a", Some("/"), true), history.loss(1, true), history.loss(2, false));
        history.run("UPDATE losses SET path = 'other' WHERE NOT is_open", []);
        (3..=6).for_each(|id| history.change(id, &[("a", 200_000)]));
        (7..=8).for_each(|id| history.change(id, &[("b", 10)]));
        history.run("UPDATE steps SET attributed = 0 WHERE change = 3", []);
        assert_eq!(history.fit(100_000), [3, 7, 8]);
        assert_eq!([file, open[0], open[1], closed[0]].map(|version| history.has(version)), [true, true, true, false]);
    }
}
