//! What SQLite may compile. A read-only connection alone would still attach files and set process-wide pragmas.

use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use super::connection::Access;

/// Pragmas whose argument says what to report on.
const REPORTS: [&str; 10] = [
    "foreign_key_check",
    "foreign_key_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "quick_check",
    "table_info",
    "table_list",
    "table_xinfo",
];
/// Pragmas that act though they take no argument.
const ACTIONS: [&str; 3] = ["incremental_vacuum", "optimize", "wal_checkpoint"];
/// Pragmas whose value the file keeps, besides `journal_mode`.
const STORED: [&str; 3] = ["application_id", "schema_version", "user_version"];
/// Pragmas that would reach this process's other databases.
const PROCESS_WIDE: [&str; 4] = ["data_store_directory", "hard_heap_limit", "soft_heap_limit", "temp_store_directory"];

/// What SQLite reported while it compiled a statement.
#[derive(Clone, Copy, Default)]
pub struct Findings {
    pub reaches_outside: bool,
    pub controls_transaction: bool,
    pub is_pragma: bool,
    pub sets_pragma: bool,
    pub sets_for_connection: bool,
    pub turns_off_foreign_keys: bool,
    pub drops_table: bool,
    /// A virtual table fills or empties tables of its own when it is made, renamed or dropped.
    pub defines_table: bool,
    /// `VACUUM` begins a transaction of its own as it runs.
    pub compiled: bool,
}

pub fn install(connection: &mut Connection, access: Access) -> rusqlite::Result<Arc<Mutex<Findings>>> {
    let findings = Arc::new(Mutex::new(Findings::default()));
    let shared = findings.clone();
    connection.authorizer(Some(move |context: AuthContext<'_>| {
        let mut found = shared.lock();
        match context.action {
            // The nameless scratch database of a plain VACUUM.
            AuthAction::Attach { filename: "" } if access == Access::Write && found.compiled => {}
            AuthAction::Attach { .. }
            | AuthAction::Unknown { code: rusqlite::ffi::SQLITE_ATTACH, .. }
            | AuthAction::Function { function_name: "load_extension" | "fts3_tokenizer" } => {
                found.reaches_outside = true;
            }
            AuthAction::Transaction { .. } | AuthAction::Savepoint { .. } => {
                found.controls_transaction |= !found.compiled
            }
            AuthAction::Pragma { pragma_name, pragma_value } => {
                let is_in = |names: &[&str]| is_among(pragma_name, names);
                found.is_pragma |= !found.compiled;
                found.reaches_outside |= pragma_value.is_some() && is_in(&PROCESS_WIDE);
                found.sets_pragma |= is_in(&ACTIONS);
                if let Some(value) = pragma_value.filter(|_| !is_in(&REPORTS) && !is_in(&ACTIONS)) {
                    let is_stored = is_in(&STORED) || (is_in(&["journal_mode"]) && is_among(value, &["wal", "delete"]));
                    found.sets_pragma = true;
                    found.sets_for_connection |= !is_stored && !found.compiled;
                    found.turns_off_foreign_keys |=
                        is_in(&["foreign_keys"]) && !is_among(value, &["on", "yes", "true", "1"]);
                }
            }
            AuthAction::DropTable { .. } => found.drops_table |= !found.compiled,
            AuthAction::CreateVtable { .. } | AuthAction::DropVtable { .. } | AuthAction::AlterTable { .. } => {
                found.defines_table |= !found.compiled;
            }
            _ => {}
        }
        let refused = found.reaches_outside
            || found.controls_transaction
            || found.turns_off_foreign_keys
            || (found.sets_pragma && access == Access::Read);
        if refused { Authorization::Deny } else { Authorization::Allow }
    }))?;
    Ok(findings)
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}
