//! The names under which a journal holds work.

use std::path::Path;

use base::Result;
use base::author::{AgentId, Author};
use base::os::bytes_of;

use super::database::Database;

/// The agents with uncommitted lines, in the tree or out of it, as last recorded. It waits for no recording.
pub fn owning_agents(state_dir: &Path) -> Result<Vec<Author>> {
    let sql = "SELECT agent_id, agent FROM owners WHERE agent_id IS NOT NULL
               UNION SELECT agent_id, agent FROM changes
               WHERE agent_id IS NOT NULL AND id IN (SELECT change FROM steps WHERE NOT attributed)";
    let author = |row: &rusqlite::Row| Ok(Author { id: AgentId(row.get(0)?), name: row.get(1)?, anonymous: false });
    Database::in_folder(state_dir).rows(sql, [], author)
}

/// The agent that last changed the file at this absolute path, with a tool or surely with a command.
pub fn last_author_in(state_dir: &Path, file: &Path) -> Result<Option<String>> {
    let sql = "SELECT coalesce(maker, agent) AS author FROM steps JOIN changes ON id = change
               WHERE steps.path = ?1 AND author IS NOT NULL AND NOT follows_head ORDER BY change DESC LIMIT 1";
    Ok(Database::in_folder(state_dir).rows(sql, [bytes_of(file)], |row| row.get(0))?.pop())
}
