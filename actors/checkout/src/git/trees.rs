//! Comparing two of git's trees in process.

use std::collections::BTreeMap;

use bstr::BString;
use git2::{FileMode, Oid, TreeEntry};

/// Deeper folders are for git, which bounds its recursion.
const LONGEST_FOLDER: usize = 512;

/// A file in a tree or in the index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stored {
    pub mode: u32,
    pub id: Oid,
}

impl Stored {
    pub const SUBMODULE: u32 = 0o160000;

    pub fn of(entry: &TreeEntry) -> Self {
        Self { mode: entry.filemode() as u32, id: entry.id() }
    }

    fn is_folder(&self) -> bool {
        self.mode == u32::from(FileMode::Tree)
    }

    pub fn is_regular(self) -> bool {
        self.mode & 0o170000 == 0o100000
    }
}

/// The tree of a commit, or a tree itself.
pub fn tree_of(library: &git2::Repository, id: Oid) -> Result<Oid, git2::Error> {
    Ok(library.find_object(id, None)?.peel_to_tree()?.id())
}

/// Shows `differs` each file that the old and the new tree at `folder` do not share, in no fixed order. `folder` is
/// empty or ends with a slash. `None`, from here or from `differs`, leaves the question to the command.
///
/// It opens only the folders that differ and that it `enters`, where libgit2's own comparison reads them all.
pub fn compare(
    library: &git2::Repository,
    trees: [Option<Oid>; 2],
    folder: &[u8],
    enters: &impl Fn(&[u8]) -> bool,
    differs: &mut impl FnMut(BString, [Option<Stored>; 2]) -> Option<()>,
) -> Option<()> {
    if folder.len() >= LONGEST_FOLDER {
        return None;
    }
    let mut names = BTreeMap::<BString, [Option<Stored>; 2]>::new();
    for (side, tree) in trees.into_iter().enumerate() {
        let Some(tree) = tree else { continue };
        for entry in &library.find_tree(tree).ok()? {
            names.entry(entry.name_bytes().into()).or_default()[side] = Some(Stored::of(&entry));
        }
    }
    for (name, sides) in names.into_iter().filter(|(_, [old, new])| old != new) {
        if name == ".." {
            return None;
        }
        let path = [folder, &name].concat();
        let folders = sides.map(|side| side.filter(Stored::is_folder).map(|side| side.id));
        if folders != [None, None] && enters(&path) {
            compare(library, folders, &[&path[..], b"/"].concat(), enters, differs)?;
        }
        let [old, new] = sides.map(|side| side.filter(|side| !side.is_folder()));
        if old != new {
            differs(path.into(), [old, new])?;
        }
    }
    Some(())
}
