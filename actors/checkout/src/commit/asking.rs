//! What a commit asks once, where the caller may not know what it is about to commit.

use std::collections::BTreeSet;

use base::asked::Asked;
use base::inbox::Inbox;
use base::{Error, Result};
use bstr::BString;

use crate::access::Access;
use crate::git::{View, stash};
use crate::naming::list;
use crate::owners::LOSS_NOTICE;

/// Refuses the first time that there is a loss to tell of, lines of the caller's are in a stash, or lines that are
/// `likely` its own stay out.
pub fn ask_once(view: &View, access: &Access, likely: &BTreeSet<BString>) -> Result<()> {
    let (Access { author, door, .. }, mut doubts) = (access, Vec::new());
    let names = |paths: &mut dyn Iterator<Item = &BString>| {
        Some(list(paths.map(|path| view.show(path)).collect())).filter(|names| !names.is_empty())
    };
    if let Some(files) = names(&mut stashed(view, access)?.iter()) {
        doubts.push(format!(
            "Lines of yours in {files} are in git's stash and not in the tree, so the commit would lack them."
        ));
    }
    if let Some(files) = names(&mut likely.iter()) {
        doubts.push(format!(
            "These changed while a command of yours ran, and those changes stay out unless `adopt` names the files: {files}."
        ));
    }
    if !doubts.is_empty() && Asked::of(&door.workspace).would_be_repeat(&author.id, &format!("git_commit {doubts:?}")) {
        doubts.clear();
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

/// The files in a stash from which lines of the caller's are missing.
fn stashed(view: &View, Access { journal, author, .. }: &Access) -> Result<BTreeSet<BString>> {
    let own =
        journal.agents_holdings(true)?.into_iter().filter(|file| file.owners.iter().any(|party| party.is(&author.id)));
    let missing: BTreeSet<_> = own.filter_map(|file| view.path_from_top(&file.path)).collect();
    Ok(if missing.is_empty() { missing } else { &missing & &stash::files_since(view, None)? })
}
