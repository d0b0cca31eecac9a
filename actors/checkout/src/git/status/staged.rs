//! Keeping what differs between HEAD and the index true as either changes.

use bstr::BString;

use super::changes::{Changes, Indexed};
use super::working_files::is_rule_file;
use crate::git::command::MAX_PATHSPECS;
use crate::git::index::{Entry, IndexFile};
use crate::git::stored::Difference;
use crate::git::trees::Stored;
use crate::git::view::View;

/// Git falls back on the stored version of a rule file, and has settings of its own for what it says of a submodule.
pub fn needs_full_status((path, sides): &Difference) -> bool {
    is_rule_file(path) || sides.iter().flatten().any(|side| side.mode == Stored::SUBMODULE)
}

/// Takes in how the index and HEAD have changed. `None` if it takes a full status to tell.
pub fn follow(
    view: &View,
    indexed: &mut Indexed,
    index: &IndexFile,
    restaged: &[Difference],
    committed: &[Difference],
) -> Option<()> {
    if !indexed.conflicted.is_empty() {
        return None;
    }
    let Indexed { in_head, staged, renamed, .. } = indexed;
    for (path, [old, _]) in restaged {
        // If the path was not staged, HEAD had what the index had.
        in_head.entry(path.clone()).or_insert(*old);
    }
    in_head.extend(committed.iter().map(|(path, [_, new])| (path.clone(), *new)));
    let in_index = |path: &BString| index.entry(path).map(Entry::stored);
    in_head.retain(|path, stored| *stored != in_index(path));
    *staged = in_head.keys().map(|path| (path.clone(), in_index(path))).collect();
    renamed.clear();

    let may_hold_a_rename = in_head.values().any(Option::is_none) && staged.values().any(Option::is_none);
    if may_hold_a_rename {
        let paths = (in_head.len() <= MAX_PATHSPECS).then(|| Vec::from_iter(in_head.keys().cloned()))?;
        let answer = Changes::ask(view, &["--untracked-files=no"], &paths).ok()?.indexed;
        (*staged, *renamed) = (answer.staged.clone(), answer.renamed.clone());
    }
    Some(())
}
