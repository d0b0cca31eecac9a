//! What a commit asks once, where the caller may not know what it is about to commit.

use std::collections::BTreeSet;

use base::asked::Asked;
use base::inbox::Inbox;
use base::{Error, Result};
use bstr::BString;

use crate::access::Access;
use crate::git::{View, stash};
use crate::journal::Party;
use crate::naming::list;
use crate::owners::LOSS_NOTICE;

/// Past so many files, the rest are not asked about one by one.
const FILES_ASKED: usize = 200;

/// Refuses the first time that there is a loss to tell of, someone else has stashed lines of the caller's, or lines that
/// are `likely` its own stay out.
pub fn ask_once(view: &View, access: &Access, likely: &BTreeSet<BString>) -> Result<()> {
    let (Access { author, door, .. }, mut doubts) = (access, Vec::new());
    let asked = Asked::of(&door.workspace);
    // Each file is a question of its own, so that answering for some does not ask again about the others.
    let if_new = |doubt: &str, paths: &BTreeSet<BString>| {
        let is_new = |path: &&BString| !asked.would_be_repeat(&author.id, &format!("git_commit {doubt} {path}"));
        let new = paths.iter().take(FILES_ASKED).filter(is_new).count();
        (new > 0).then(|| list(paths.iter().map(|path| view.show(path)).collect()))
    };
    if let Some(files) = if_new("stashed", &stashed(view, access)?) {
        doubts.push(format!(
            "Lines of yours in {files} are in git's stash and not in the tree, so the commit would lack them."
        ));
    }
    if let Some(files) = if_new("likely", likely) {
        doubts.push(format!(
            "These changed while a command of yours ran, and those changes stay out unless `adopt` names the files: {files}."
        ));
    }
    access.recording().tell_losses_of(&author.id)?;
    let inbox = Inbox::of(&door.workspace, &author.id);
    if inbox.has(LOSS_NOTICE) {
        doubts.splice(..0, inbox.take(&door.project.root));
    }
    if doubts.is_empty() {
        return Ok(());
    }
    Err(doubts
        .iter()
        .fold(Error::conflict("Nothing was committed yet"), Error::hint)
        .hint("To commit as it is, repeat the call."))
}

/// The files in a stash from which lines of the caller's are missing, unless it has put them away itself.
fn stashed(view: &View, Access { journal, author, .. }: &Access) -> Result<BTreeSet<BString>> {
    let is_callers = |party: &Party| party.is(&author.id);
    let mut missing = BTreeSet::new();
    for file in journal.agents_absent_lines()?.into_iter().filter(|file| file.owners.iter().any(is_callers)) {
        if journal.open_losses_at(&file.path)?.iter().any(|(_, lost)| lost.concerned.victims.iter().any(is_callers)) {
            missing.extend(view.path_from_top(&file.path));
        }
    }
    Ok(if missing.is_empty() { missing } else { &missing & &stash::files_since(view, None)? })
}
