//! The last known state of each file that differs from HEAD, and the HEAD that it is measured against.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::Result;
use base::author::AgentId;
use base::os::{bytes_of, into_path};
use base::stamps::Stamp;
use jiff::Timestamp;
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, params};

use super::database::{execute, time_of};
use super::history::node;
use super::ownership::{Ownership, Party};
use super::state::Journal;
use crate::node::Node;

/// A file as it was last recorded.
#[derive(Clone, Default, PartialEq)]
pub struct KnownFile {
    /// Of its repository.
    pub top: Option<PathBuf>,
    pub node: Option<Node>,
    /// For a file whose content is not kept, which shows a change in no other way.
    pub stamp: Option<Stamp>,
    pub differs: bool,
    pub ownership: Ownership,
}

/// A file, and who has uncommitted lines in it.
pub struct Holding {
    pub path: PathBuf,
    pub owners: Vec<Party>,
}

/// A repository that has been recorded.
pub struct KnownRepository {
    pub top: PathBuf,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub has_changes: bool,
}

impl Journal {
    /// The files with uncommitted lines as last recorded, sorted.
    pub fn holdings(&self) -> Result<Vec<Holding>> {
        self.owners("NOT is_absent")
    }

    /// The same for the files in which an agent has lines, since those of `outside` alone may be very many.
    pub fn agents_holdings(&self) -> Result<Vec<Holding>> {
        self.owners_beside_agents(false)
    }

    /// The files from which an agent's lines were taken, as by a stash, and are not back.
    pub fn agents_absent_lines(&self) -> Result<Vec<Holding>> {
        self.owners_beside_agents(true)
    }

    fn owners_beside_agents(&self, is_absent: bool) -> Result<Vec<Holding>> {
        let of_agents =
            format!("SELECT path FROM owners WHERE agent_id IS NOT NULL AND NOT is_likely AND is_absent = {is_absent}");
        self.owners(&format!("is_absent = {is_absent} AND path IN ({of_agents})"))
    }

    fn owners(&self, filter: &str) -> Result<Vec<Holding>> {
        let sql = format!("SELECT path, agent_id, agent, is_likely FROM owners WHERE {filter}");
        let rows = self.database.rows(&sql, [], |row| {
            let party = match (row.get::<_, Option<_>>(1)?.map(AgentId), row.get(3)?) {
                (Some(id), false) => Party::Agent { id, name: row.get(2)? },
                (Some(id), true) => Party::Likely { id, name: row.get(2)? },
                (None, _) => Party::Outside,
            };
            Ok((into_path(row.get(0)?), party))
        })?;
        let mut files = BTreeMap::<_, Vec<_>>::new();
        rows.into_iter().for_each(|(path, party)| files.entry(path).or_default().push(party));
        Ok(files.into_iter().map(|(path, owners)| Holding { path, owners }).collect())
    }

    /// Who owns which lines of the file at this absolute path, as last recorded.
    pub fn ownership(&self, path: &Path) -> Result<Ownership> {
        Ok(self.known_file(path)?.map_or_default(|file| file.ownership))
    }

    pub(crate) fn known_file(&self, path: &Path) -> Result<Option<KnownFile>> {
        let sql = "SELECT top, mode, version, stamp, differs, ownership FROM files WHERE path = ?";
        let mut found = self.database.rows(sql, [bytes_of(path)], |row| {
            Ok(KnownFile {
                top: row.get::<_, Option<_>>(0)?.map(into_path),
                node: node(row, 1)?,
                stamp: row.get::<_, Option<i64>>(3)?.map(|stamp| Stamp(stamp.cast_unsigned())),
                differs: row.get(4)?,
                ownership: serde_json::from_str(row.get_ref(5)?.as_str()?).map_err(FromSqlError::other)?,
            })
        })?;
        Ok(found.pop())
    }

    /// The known files inside an absolute folder.
    pub(crate) fn known_paths_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        // `0` is the byte after the slash.
        let range = [b"/", b"0"].map(|byte| [bytes_of(folder), byte].concat());
        self.database
            .rows("SELECT path FROM files WHERE path >= ? AND path < ?", range, |row| row.get(0).map(into_path))
    }

    /// The files of the repository at `top` that differ from its HEAD.
    pub(crate) fn differing_paths(&self, top: &Path) -> Result<Vec<PathBuf>> {
        let sql = "SELECT path FROM files WHERE top = ? AND differs";
        self.database.rows(sql, [bytes_of(top)], |row| row.get(0).map(into_path))
    }

    pub(crate) fn known_repositories(&self) -> Result<Vec<KnownRepository>> {
        let sql = "SELECT top, head, EXISTS (SELECT 1 FROM files WHERE top = repositories.top AND differs)
                   FROM repositories";
        self.database.rows(sql, [], |row| {
            Ok(KnownRepository { top: into_path(row.get(0)?), head: row.get(1)?, has_changes: row.get(2)? })
        })
    }

    /// When someone last saved a file from outside.
    pub(crate) fn last_save(&self) -> Result<Option<Timestamp>> {
        Ok(self.database.rows("SELECT time FROM last_save", [], |row| row.get(0).map(time_of))?.pop())
    }
}

/// A file that is as HEAD has it, and of which no line may come back, needs no row.
pub(super) fn put_file(connection: &Connection, path: &Path, file: &KnownFile) -> rusqlite::Result<()> {
    let KnownFile { top, node, stamp, differs, ownership } = file;
    let path = bytes_of(path);
    execute(connection, "DELETE FROM owners WHERE path = ?", [path])?;
    if !differs && ownership.absent.is_empty() {
        return execute(connection, "DELETE FROM files WHERE path = ?", [path]).map(drop);
    }
    let row = params![
        path,
        top.as_deref().map(bytes_of),
        Timestamp::now().as_microsecond(),
        node.map(|node| node.mode),
        node.map(|node| node.version),
        stamp.map(|stamp| stamp.0.cast_signed()),
        differs,
        serde_json::to_string(ownership).unwrap_or_default(),
    ];
    execute(connection, "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)?;
    for (is_absent, parties) in [(false, ownership.parties()), (true, ownership.absent_parties())] {
        for party in parties {
            let (id, name) = match party {
                Party::Agent { id, name } | Party::Likely { id, name } => (Some(&id.0), Some(name)),
                Party::Outside => (None, None),
            };
            let row = params![path, id, name, matches!(party, Party::Likely { .. }), is_absent];
            execute(connection, "INSERT INTO owners VALUES (?, ?, ?, ?, ?)", row)?;
        }
    }
    Ok(())
}
