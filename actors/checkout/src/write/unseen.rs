//! The version check, which keeps an agent from destroying what it has not seen.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use base::asked::Asked;
use base::error::clip;
use base::stamps::Stamp;
use base::text::{Version, diff, is_binary};
use base::{Error, Result};
use bstr::ByteSlice;

use super::preview;
use crate::access::Access;
use crate::door::Place;
use crate::journal::{Action, Ownership, Party, Seen};
use crate::node::Node;
use crate::notebook::is_notebook;
use crate::owners::warn_if_failed;

const MISSED_DIFF_CHARS: usize = 3000;
const HASHED_BYTES: u64 = 64 << 20;
const STEPS_TRACED: u32 = 20;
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
        let files = Vec::from_iter(files);
        warn_if_failed(
            self.record_files(files.iter().filter(|(_, node)| node.is_file()).map(|(place, _)| place.path())),
        );
        let mut refused = files
            .into_iter()
            .filter_map(|(place, node)| Some((place, self.check_recorded(place, node, Fate::Removed).err()?)));
        let Some((_, mut error)) = refused.next() else { return Ok(()) };
        let others: Vec<_> = refused.take(FILES_NAMED).map(|(place, _)| format!("`{}`", place.shown())).collect();
        if !others.is_empty() {
            let more = if others.len() == FILES_NAMED { ", …" } else { "" };
            error.message += &format!("\nLikewise: {}{more}", others.join(", "));
        }
        Err(error)
    }

    pub(super) fn check_seen(&self, place: &Place, current: Node, fate: Fate) -> Result<()> {
        let is_known = |seen: Seen| seen.version == current.version && seen.is_whole() && !self.author.anonymous;
        if self.knowledge.of(place.path()).is_some_and(is_known) {
            return Ok(());
        }
        warn_if_failed(self.record_files([place.path()]));
        self.check_recorded(place, current, fate)
    }

    /// For a file whose owners are up to date.
    fn check_recorded(&self, place: &Place, current: Node, fate: Fate) -> Result<()> {
        let (agent, seen) = (&self.author, self.knowledge.of(place.path()));
        let version = if seen.is_some() { hashed(place, current.version) } else { current.version };
        let current = Node { version, ..current };
        // Callers with no name share one record, so it cannot say which of them has seen what.
        let is_known = |seen: &Seen| seen.version == current.version && seen.is_whole() && !agent.anonymous;
        if !current.is_file() || seen.as_ref().is_some_and(is_known) {
            return Ok(());
        }
        let shown = place.shown();
        let ownership = self.journal.ownership(place.path())?;
        // What the author's own commands have likely made may go unread, but to replace it is to mean what is in it.
        let is_at_stake =
            |party: &&Party| self.is_foreign(party) && (fate == Fate::Rewritten || !party.is_likely(&self.author.id));
        let owner = ownership.parties().into_iter().find(is_at_stake).map(Party::described);
        let has_foreign_lines = owner.is_some();
        let writer = self.other_writer(place.path())?.map(|writer| format!("agent `{writer}`")).or(owner);
        let cause = match (&seen, writer) {
            (None, None) => return Ok(()),
            // Git has all of it, and whoever deletes a file does not think that the work in it stays.
            (None, Some(_)) if fate == Fate::Removed && self.is_committed(place, current) => return Ok(()),
            _ if agent.anonymous => {
                return Err(Error::conflict(format!("`{shown}` may have changes that you have not seen"))
                    .hint("This connection does not say who you are.")
                    .hint("Pass `agent` with a name of your own on every call."));
            }
            _ if self.was_shown(place, seen.as_ref(), &ownership) => return Ok(()),
            (Some(seen), _) if !has_foreign_lines && self.only_own_commands_follow(place, seen, current)? => {
                return Ok(());
            }
            (None, Some(writer)) if fate == Fate::Removed && !can_be_read(place) => {
                return self.ask_once(place, &writer);
            }
            (Some(seen), _) if seen.version != current.version => return Err(self.stale(place, seen, current)),
            (Some(seen), None) if fate == Fate::Removed && !seen.follows_change => return Ok(()),
            (Some(_), _) if fate == Fate::Removed && self.is_committed(place, current) => return Ok(()),
            (Some(seen), _) => format!("You have not read all of `{shown}`: {} never read", unread_lines(place, seen)),
            (None, Some(writer)) => {
                let how = if is_notebook(place.path()) { " as JSON, with `raw: true`" } else { "" };
                format!("`{shown}` was written by {writer}, and you have not read it{how}")
            }
        };
        Err(Error::conflict(cause).hint("Nothing was changed.").hint(self.door.confinement.advice_on_unseen))
    }

    fn is_foreign(&self, party: &Party) -> bool {
        party.agent_id() != Some(&self.author.id)
    }

    /// Whether commands have printed, since the file last changed, all of it or all that is news in it.
    fn was_shown(&self, place: &Place, seen: Option<&Seen>, ownership: &Ownership) -> bool {
        let (shown, changed) = (self.knowledge.shown.lock(), place.metadata().and_then(|file| file.modified().ok()));
        let Some(changed) = changed.filter(|changed| shown.has_all([].into_iter(), *changed)) else { return false };
        let Ok(content) = place.bytes() else { return false };
        let lines = diff::lines(&content);
        let old = seen.filter(|seen| seen.is_whole()).and_then(|seen| self.copy_of(seen.version));
        let news: Vec<_> = match (seen, &old) {
            (_, Some(old)) => {
                let [old, new] = [diff::lines(old), lines.clone()].map(HashSet::<_>::from_iter);
                old.symmetric_difference(&new).copied().collect()
            }
            (Some(_), None) => Vec::new(),
            (None, None) => {
                let foreign =
                    ownership.claims.iter().filter(|claim| claim.owners.iter().any(|party| self.is_foreign(party)));
                foreign
                    .flat_map(|claim| &claim.added)
                    .filter_map(|added| lines.get(added.clone()))
                    .flatten()
                    .copied()
                    .collect()
            }
        };
        let is_telling = |lines: &Vec<&[u8]>| lines.iter().any(|line| !line.trim_ascii().is_empty());
        [news, lines].into_iter().filter(is_telling).any(|lines| shown.has_all(lines.into_iter(), changed))
    }

    /// Whether the author knew the whole file, and only its own commands have changed it since, as a formatter does.
    fn only_own_commands_follow(&self, place: &Place, seen: &Seen, current: Node) -> Result<bool> {
        let mut state = Some(current);
        for record in self.journal.last_steps(place.path(), STEPS_TRACED)? {
            let is_own = record.action == Action::Command || record.agent_id.as_ref() == Some(&self.author.id);
            if !is_own || record.action == Action::Undo || record.follows_head || record.step.after != state {
                break;
            }
            state = record.step.before;
            if state.is_some_and(|node| node.version == seen.version) {
                return Ok(seen.is_whole());
            }
        }
        Ok(false)
    }

    /// For a file that no reading can show, which could otherwise never be deleted with its folder.
    fn ask_once(&self, place: &Place, writer: &str) -> Result<()> {
        let key = format!("delete {:?} {:?}", place.path(), place.metadata().map(Stamp::of));
        if Asked::of(&self.door.workspace).would_be_repeat(&self.author.id, &key) {
            return Ok(());
        }
        Err(Error::conflict(format!("`{}` was written by {writer}, and is not committed", place.shown()))
            .hint("Nothing was changed. If it is to go all the same, repeat the call."))
    }

    fn copy_of(&self, version: Version) -> Option<Arc<Vec<u8>>> {
        let recent = self.journal.recent_reads.lock().get(version);
        recent.or_else(|| self.journal.content(version).ok()?)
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
        let by = author
            .and_then(|last| last.agent.or(last.maker))
            .map(|agent| format!(", last by agent `{agent}`"))
            .unwrap_or_default();
        let mut error = Error::conflict(format!("`{shown}` has changed since you saw it{by}"))
            .hint("Nothing was changed.")
            .hint(self.door.confinement.advice_on_unseen);
        if let (Some(old), Ok(new)) = (self.copy_of(seen.version), place.bytes()) {
            error.message += "\nWhat you missed:\n";
            error.message +=
                &clip(&preview::of_file(&self.door, place.path(), &old, &new, encoding_rs::UTF_8), MISSED_DIFF_CHARS);
        }
        error
    }
}

fn can_be_read(place: &Place) -> bool {
    place.bytes().is_ok_and(|content| !is_binary(&content, encoding_rs::UTF_8))
}

fn unread_lines(place: &Place, seen: &Seen) -> String {
    let total = place.count_lines().unwrap_or(0);
    let gaps =
        seen.gaps().take(GAPS_NAMED).map(|(first, last)| format!("{first}-{}", last.unwrap_or(total.max(first))));
    format!("lines {} were", gaps.collect::<Vec<_>>().join(", "))
}
