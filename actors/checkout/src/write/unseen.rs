//! The version check, which keeps an agent from destroying what it has not seen.

use std::path::Path;
use std::sync::Arc;

use base::error::clip;
use base::text::Version;
use base::{Error, Result};
use bstr::ByteSlice;

use super::preview;
use crate::access::Access;
use crate::door::Place;
use crate::journal::Seen;
use crate::node::Node;

const MISSED_DIFF_CHARS: usize = 3000;
const HASHED_BYTES: u64 = 64 << 20;
const GAPS_NAMED: usize = 10;
const FILES_NAMED: usize = 50;

/// What is about to happen to a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// Lines that were never read would be lost without anyone meaning it.
    Rewritten,
    /// The agent means all of it to go, so only a change counts.
    Removed,
}

pub fn check_expected(place: &Place, expected: &str, current: Option<Version>) -> Result<()> {
    let state = match current.map(|current| hashed(place, current)) {
        Some(current) if current.to_string() == expected.trim() => return Ok(()),
        Some(_) => "has changed, and is not at",
        None => "is not a file that exists, so it is not at",
    };
    Err(Error::conflict(format!("`{}` {state} version `{}` (expectedVersion)", place.shown(), clip(expected, 50)))
        .hint("Nothing was changed. Read it again, and retry with the version that fs_read gives."))
}

/// A file too large to load comes with no version, though a read of a part of it gives one.
fn hashed(place: &Place, version: Version) -> Version {
    if version == Version::NONE { place.version().unwrap_or(version) } else { version }
}

impl Access {
    /// For files that are removed together. It names all that are in the way, to be read in one go.
    pub(super) fn check_all_seen<'a>(&self, files: impl Iterator<Item = (&'a Place, Node)>) -> Result<()> {
        let mut refused =
            files.filter_map(|(place, node)| Some((place, self.check_seen(place, node, Fate::Removed).err()?)));
        let Some((_, mut error)) = refused.next() else { return Ok(()) };
        let others: Vec<_> = refused.take(FILES_NAMED).map(|(place, _)| format!("`{}`", place.shown())).collect();
        if !others.is_empty() {
            let more = if others.len() == FILES_NAMED { ", …" } else { "" };
            error.message += &format!("\nLikewise: {}{more}", others.join(", "));
        }
        Err(error)
    }

    pub(super) fn check_seen(&self, place: &Place, current: Node, fate: Fate) -> Result<()> {
        let (agent, seen) = (&self.author, self.knowledge.of(place.path()));
        let version = if seen.is_some() { hashed(place, current.version) } else { current.version };
        let current = Node { version, ..current };
        // Callers with no name share one record, so it cannot say which of them has seen what.
        let is_known = |seen: &Seen| seen.version == current.version && seen.is_whole() && !agent.anonymous;
        if !current.is_file() || seen.as_ref().is_some_and(is_known) {
            return Ok(());
        }
        let shown = place.shown();
        let writer = self.other_writer(place.path())?;
        let cause = match (&seen, writer) {
            (None, None) => return Ok(()),
            // Git has all of it, and whoever deletes a file does not think that the work in it stays.
            (None, Some(_)) if fate == Fate::Removed && self.is_committed(place, current) => return Ok(()),
            _ if agent.anonymous => {
                return Err(Error::conflict(format!("`{shown}` may have changes that you have not seen"))
                    .hint("This connection does not say who you are.")
                    .hint("Pass `agent` with a name of your own on every call, or `expectedVersion` from fs_read."));
            }
            (Some(seen), _) if seen.version != current.version => return Err(self.stale(place, seen, current)),
            (Some(seen), None) if fate == Fate::Removed && !seen.follows_change => return Ok(()),
            (Some(_), _) if fate == Fate::Removed && self.is_committed(place, current) => return Ok(()),
            (Some(seen), _) => format!("You have not read all of `{shown}`: {} never read", unread_lines(place, seen)),
            (None, Some(writer)) => format!("`{shown}` was written by agent `{writer}`, and you have not read it"),
        };
        Err(Error::conflict(cause).hint("Nothing was changed.").hint(self.door.confinement.advice_on_unseen))
    }

    /// Another agent that has written the file, through this workspace or any other that has it.
    fn other_writer(&self, path: &Path) -> Result<Option<String>> {
        let neighbours = self.journal.neighbours(&self.door.workspace, &[path]);
        let mut journals = [&self.journal].into_iter().chain(&neighbours);
        journals.find_map(|journal| journal.last_other_writer(path, &self.author.id).transpose()).transpose()
    }

    /// Making a file anew destroys nothing, but an agent that thinks it is still there would undo a rename unawares.
    pub(super) fn notice_if_taken_away(&self, place: &Place) -> Result<()> {
        let last = self.knowledge.of(place.path()).map(|_| self.journal.last_step(place.path())).transpose()?.flatten();
        let by_other = last.filter(|last| last.agent_id.as_ref() != Some(&self.author.id));
        if let Some(agent) = by_other.filter(|last| last.step.after.is_none()).and_then(|last| last.agent) {
            let shown = place.shown();
            self.notices.add(format!("Agent `{agent}` had moved or deleted `{shown}`, so this makes it anew."));
        }
        Ok(())
    }

    /// Git may store a file with other line endings than it has here.
    fn is_committed(&self, place: &Place, current: Node) -> bool {
        self.door.vault.heads().content(place.path()).is_some_and(|committed| {
            Version::of(&committed) == current.version
                || place.bytes().is_ok_and(|bytes| bytes.replace("\r\n", "\n") == committed)
        })
    }

    /// Describes files of which no copy is kept. Past a budget, only those that the author has seen are hashed.
    pub(super) fn describer(&self) -> impl FnMut(&Place) -> Option<Node> {
        let mut bytes = 0;
        move |place| {
            let metadata = place.metadata()?;
            bytes += metadata.len();
            let is_hashed = bytes <= HASHED_BYTES || self.knowledge.of(place.path()).is_some();
            if is_hashed { place.node() } else { Some(Node::unread(metadata)) }
        }
    }

    fn stale(&self, place: &Place, seen: &Seen, current: Node) -> Error {
        let shown = place.shown();
        let last = self.journal.last_step(place.path()).ok().flatten();
        let author =
            last.filter(|last| last.step.after == Some(current) && last.agent_id.as_ref() != Some(&self.author.id));
        let by =
            author.and_then(|last| last.agent).map(|agent| format!(", last by agent `{agent}`")).unwrap_or_default();
        let mut error = Error::conflict(format!("`{shown}` has changed since you saw it{by}"))
            .hint("Nothing was changed.")
            .hint(self.door.confinement.advice_on_unseen);
        let copy = self.journal.recent_reads.lock().get(seen.version);
        let old = copy.or_else(|| self.journal.content(seen.version).ok()?.map(Arc::new));
        if let (Some(old), Ok(new)) = (old, place.bytes()) {
            error.message += "\nWhat you missed:\n";
            error.message +=
                &clip(&preview::of_file(&self.door, place.path(), &old, &new, encoding_rs::UTF_8), MISSED_DIFF_CHARS);
        }
        error
    }
}

fn unread_lines(place: &Place, seen: &Seen) -> String {
    let total = place.count_lines().unwrap_or(0);
    let gaps =
        seen.gaps().take(GAPS_NAMED).map(|(first, last)| format!("{first}-{}", last.unwrap_or(total.max(first))));
    format!("lines {} were", gaps.collect::<Vec<_>>().join(", "))
}
