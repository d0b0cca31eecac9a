//! Which entries an agent has been shown and when, so that it does not replace text that it has not seen.
//!
//! A read writes nothing to the memory, so this is a log beside it, which all servers of a repository share. Each line
//! has how much was shown, the id of the audit log's newest row at that time, and the entries' ids.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use base::Result;
use base::author::Author;
use base::marks::Marks;

use crate::store::{MissedChange, Store};

/// Past this, the older half is forgotten.
const MOST_BYTES: u64 = 512 << 10;
/// Calls that run at once may log out of order.
const LINES_COMPARED: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    /// A summary, a content that was cut, or nothing.
    Part,
    Whole,
}

/// One agent's log.
pub struct Seen<'a> {
    logs: Marks,
    reader: &'a Author,
}

impl Shown {
    fn name(self) -> &'static str {
        if self == Self::Whole { "whole" } else { "part" }
    }
}

impl<'a> Seen<'a> {
    pub fn of(reader: &'a Author, state_folder: &Path) -> Self {
        Self { logs: Marks(state_folder.join("seen-entries")), reader }
    }

    /// Notes that the agent is shown these entries, as `store` has them.
    pub fn note<'e>(&self, store: &Store, entries: impl IntoIterator<Item = (&'e str, Shown)>) -> Result<()> {
        let entries = Vec::from_iter(entries);
        if entries.is_empty() || self.reader.anonymous {
            return Ok(());
        }
        let Some(latest) = store.latest_change()? else { return Ok(()) };
        let line = |run: &[(&str, Shown)]| {
            format!("{} {latest} {}\n", run[0].1.name(), Vec::from_iter(run.iter().map(|(id, _)| *id)).join(" "))
        };
        // A read works on a full disk too. What is not noted counts as never read.
        _ = self.append(&String::from_iter(entries.chunk_by(|one, next| one.1 == next.1).map(line)));
        Ok(())
    }

    /// How much the agent has seen of the entry, and what it has missed since. A part counts only if it never saw all.
    pub(crate) fn of_entry(&self, store: &Store, entry: &str) -> Result<(Shown, Option<MissedChange>)> {
        let log = std::fs::read(self.logs.path(&self.reader.id.0)).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let times = |shown: Shown| {
            let lines = log.lines().rev().filter(|line| line.contains(entry));
            let times = lines.filter_map(|line| line.strip_prefix(shown.name())?.split_whitespace().next());
            (shown, Vec::from_iter(times.take(LINES_COMPARED)))
        };
        let (shown, times) =
            Some(times(Shown::Whole)).filter(|(_, whole)| !whole.is_empty()).unwrap_or_else(|| times(Shown::Part));
        Ok((shown, store.content_change_after(entry, &times)?))
    }

    fn append(&self, lines: &str) -> io::Result<()> {
        let mut log = self.logs.open_log(&self.reader.id.0)?;
        log.write_all(lines.as_bytes())?;
        if log.stream_position()? > MOST_BYTES { forget_older_half(log) } else { Ok(()) }
    }
}

/// The first line that stays is cut, and so matches nothing.
fn forget_older_half(mut log: File) -> io::Result<()> {
    let mut newer = Vec::new();
    log.seek(io::SeekFrom::Start(MOST_BYTES / 2))?;
    log.read_to_end(&mut newer)?;
    log.set_len(0)?;
    log.write_all(&newer)
}
