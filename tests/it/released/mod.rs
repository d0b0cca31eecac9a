//! Data that a released version stored, opened by today's binary. `tests/fixtures/make.py` says what it holds.
//!
//! Only `workspace` knows the released tables, which never change. The tests go through the tools, so that they hold
//! across migrations.

mod journal;
mod memory;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};
use serde_json::json;

use crate::support::{Sandbox, succeed};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/6ea6ea5");
const MADE_AT: &str = "/tmp/better-mcp-fixture/app";

/// The fixture, as if it had been made in this sandbox an hour ago.
fn workspace() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut unpack = sandbox.program("tar");
    succeed(unpack.args(["-xzopf", &format!("{FIXTURE}/workspace.tar.gz"), "-C", ".."]));

    let state_of = |root: &Path| {
        let key = xxhash_rust::xxh3::xxh3_64(root.as_os_str().as_bytes());
        sandbox.state.join(format!("workspaces/{key:016x}"))
    };
    std::fs::rename(state_of(MADE_AT.as_ref()), state_of(&sandbox.root)).unwrap();
    let root = sandbox.root.to_str().unwrap();
    let journal = Connection::open(state_of(&sandbox.root).join("journal.db")).unwrap();
    move_paths(&journal, root);
    move_times(&journal, Timestamp::now() - SignedDuration::from_hours(1));
    let memory = Connection::open(sandbox.state.join("memory.db")).unwrap();
    memory.execute("UPDATE workspace_bindings SET repository = ? WHERE repository = ?", [root, MADE_AT]).unwrap();
    sandbox
}

fn move_paths(journal: &Connection, root: &str) {
    for (table, column) in [("changes", "path"), ("changes", "destination"), ("steps", "path"), ("leases", "path")] {
        let update = format!("UPDATE {table} SET {column} = CAST(replace({column}, ?, ?) AS BLOB)");
        journal.execute(&update, [MADE_AT, root]).unwrap();
    }
    let as_pattern = |path: &str| {
        path.split('/').skip(1).map(|name| json!({"Name": name}).to_string()).collect::<Vec<_>>().join(",")
    };
    journal.execute("UPDATE leases SET pattern = replace(pattern, ?, ?)", [MADE_AT, root].map(as_pattern)).unwrap();
}

/// The journal forgets changes after a week, and a lease lasts a day at most.
fn move_times(journal: &Connection, last_change: Timestamp) {
    let stored: i64 = journal.query_row("SELECT max(time) FROM changes", [], |row| row.get(0)).unwrap();
    let shift = params![last_change.as_microsecond() - stored];
    journal.execute("UPDATE changes SET time = time + ?", shift).unwrap();
    journal.execute("UPDATE leases SET expires = expires + ?", shift).unwrap();
}
