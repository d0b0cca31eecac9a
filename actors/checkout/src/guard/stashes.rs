//! Whose lines an entry of git's stash holds.

use std::path::PathBuf;

use base::Result;
use base::author::AgentId;
use base::text::{Version, diff};
use bstr::ByteSlice;

use crate::git::{View, stash};
use crate::journal::{Absence, Journal, LostLines, Owners, Party, Side};
use crate::owners::are_in;

/// How many entries `git stash clear` is looked at for.
const MAX_ENTRIES: usize = 50;

/// The names of all entries, the newest first.
pub fn entries(view: &View) -> Vec<String> {
    let list = view.git(&["stash", "list", "--format=%H"]).line().unwrap_or_default();
    list.lines().take(MAX_ENTRIES).map(String::from).collect()
}

/// Each file of the entry, with the owners of those of its lines that are not in the working tree.
///
/// All worktrees share one stash, and it outlasts the journal. An entry of which nothing is known is `outside`'s.
/// Whoever pops it only gives back the lines that its own command has stashed, so those are left out for a `popper`.
pub fn files_of(
    entry: &str,
    popper: Option<&AgentId>,
    view: &View,
    journal: &Journal,
) -> Result<Vec<(PathBuf, Owners)>> {
    let show = ["stash", "show", "--include-untracked", "--name-only", "-z", "--no-renames", "--no-relative", entry];
    let names = view.git(&show).output().unwrap_or_default();
    let (mut files, mut is_known) = (Vec::new(), false);
    for name in names.split_str("\0").filter(|name| !name.is_empty()) {
        let path = view.absolute(name);
        let ownership = journal.ownership(&path)?;
        let mut owners = Owners::new();
        if !ownership.claims.is_empty() || !ownership.absent.is_empty() {
            let content = stash::content_in(view, entry, name).unwrap_or_default();
            let base = stash::content_in(view, &format!("{entry}^"), name).unwrap_or_default();
            let [stashed, base] = [&content, &base].map(|content| diff::lines(content));
            let held = ownership.absent.iter().filter(|lines| match lines.side {
                Side::Added => are_in(lines, &stashed),
                Side::Removed => are_in(lines, &base) && !are_in(lines, &stashed),
            });
            for lines in held.filter(|lines| lines.reason != Absence::Over) {
                is_known = true;
                owners.extend(lines.owners.iter().filter(|_| lines.reason != Absence::Committed).cloned());
            }
            // Lines that were applied are back among the claims.
            is_known |= ownership.absent_parties().is_empty();
            let is_poppers = |(_, LostLines { with, concerned, .. }): &(_, LostLines)| {
                concerned.suspects.iter().any(|suspect| Some(suspect) == popper)
                    && with.map_or(content.is_empty(), |node| node.version == Version::of(&content))
            };
            if journal.open_losses_at(&path)?.iter().any(is_poppers) {
                owners.clear();
            }
        }
        files.push((path, owners));
    }
    if !is_known {
        files.iter_mut().for_each(|(_, owners)| _ = owners.insert(Party::Outside));
    }
    Ok(files)
}
